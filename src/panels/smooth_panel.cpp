#include "panels/smooth_panel.hpp"

#include <algorithm>

#include "activation/activation.hpp"
#include "panels/row_panels.hpp"
#include "support/communicator.hpp"
#include "support/products.hpp"

namespace rhoflow {
namespace {

constexpr Index narrow_count = 96;

// The numbers themselves, or `copy` made of them.
template <class Numbers>
const typename Numbers::Scalar* in_precision_of(Numbers& copy, const double* numbers, Index count) {
  if constexpr (std::is_same_v<typename Numbers::Scalar, double>) {
    return numbers;
  } else {
    if (copy.size() < count) copy.resize(1, count);
    simd::round_to_single(numbers, count, copy.data());
    return copy.data();
  }
}

}  // namespace

// An exponential and its series cost some forty multiplications.
template <class Real>
double SmoothPanel<Real>::pair_cost(Index dim) {
  return product(dim + 40);
}

// As many as keep a panel in the L2 cache, but enough for the products to work with.
template <class Real>
Index SmoothPanel<Real>::most_rows(ParticleView particles) {
  constexpr Index widest = simd::widest_of<Real>;
  const Communicator* ranks = particles.shard.ranks;
  const Index typical_count = particles.total() / (ranks != nullptr ? ranks->size() : 1);
  const Index fewest = std::clamp<Index>(particles.dim, 2 * widest, simd::panel_rows);
  return simd::padded<Real>(
      std::clamp<Index>(3000 * widest / std::max<Index>(typical_count, 1), fewest, simd::panel_rows));
}

template <class Real>
Vector SmoothPanel<Real>::outputs(ParticleView particles, MatrixView rows) {
  const Index width = simd::padded<Real>(rows.rows()), dim = particles.dim;
  values_.resize(particles.count, width);
  slopes_.resize(particles.count, width);
  // With few particles, one product reads the rows as they lie. Otherwise all the products share a transposed
  // copy, and each pass finds the one before it in the L1 cache if the dimension allows.
  const bool is_narrow = particles.count <= narrow_count;
  const Index at_once =
      is_narrow || dim > 32 ? narrow_count : std::max<Index>(6, 150 * simd::widest_of<Real> / width / 6 * 6);
  simd::StridedOf<Real> columns;
  if (is_narrow) {
    columns = {in_precision_of(rounded_rows_, rows.data(), rows.size()), 1, dim};
  } else {
    columns_.resize(dim, width);
    simd::transpose(rows.data(), dim, rows.rows(), dim, columns_.data(), width);
    columns_.rightCols(width - rows.rows()).setZero();
    columns = {columns_.data(), width};
  }
  const Index known = is_narrow ? rows.rows() : width;
  Vector spreads;
  if (activation_.blob_width > 0) {
    spreads = spreads_of(activation_, rows);
    spreads.conservativeResizeLike(Vector::Zero(width));
  }

  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    thread_local Numbers rounded_inner;
    Eigen::Matrix<Real, Eigen::Dynamic, 1, 0, simd::panel_rows> own_sum;
    own_sum.setZero(width);
    for (Index j = first; j < first + count; j += at_once) {
      const Index length = std::min(at_once, first + count - j);
      Real* values = values_.row(j).data();
      const Real* inner = in_precision_of(rounded_inner, particles.weights + j * dim, length * dim);
      simd::multiply(simd::ProductOf<Real>{length, known, dim, {inner, dim}, columns, values, width});
      if (width > known) values_.block(j, known, length, width - known).setZero();
      const bool is_flat = spreads.size() == 0;
      function_of(activation_)
          .apply(HeightsOf<Real>{values, slopes_.row(j).data(), spreads.data(), is_flat ? 1 : length,
                                 is_flat ? length * width : width, width, width, activation_});
      simd::add_weighted(particles.masses + j, particles.outer().data() + j, values, length, width,
                         own_sum.data());
    }
    sum += own_sum.template cast<double>();
  };
  Vector function =
      sum_over_blocks(particle_blocks(particles), width, product(values_.size(), pair_cost(dim)), add_block)
          .head(rows.rows());
  if (particles.shard.ranks != nullptr) particles.shard.ranks->add_up(function);
  return function;
}

template <class Real>
void SmoothPanel<Real>::correlate(ParticleView particles, const PanelOfRows& part, const Vector& weights) {
  constexpr Index widest = simd::widest_of<Real>;
  const Index dim = particles.dim, rows = weights.size(), width = values_.cols();
  const Eigen::Matrix<Real, Eigen::Dynamic, 1, 0, simd::panel_rows> own_weights = weights.cast<Real>();
  simd::StridedOf<Real> weighted{nullptr, dim};
  if (particles.count <= std::min(dim, narrow_count) && dim >= 16) {
    slopes_.leftCols(rows).array().rowwise() *= own_weights.transpose().array();
    if constexpr (std::is_same_v<Real, double>) {
      weighted.data = part.rows.data();
    } else {
      weighted.data = rounded_rows_.data();
    }
  } else if (dim < (widest > 8 ? 4 : 6) || (dim < 16 && rows >= 2 * widest * dim)) {
    // Few components would leave most of a vector empty, so vectors run along the rows.
    weighted = {(weighted_ = (part.rows.transpose() * weights.asDiagonal()).cast<Real>()).data(), 1, rows};
  } else {
    weighted_.setZero(rows, simd::padded<Real>(dim));
    weighted_.leftCols(dim) = (weights.asDiagonal() * part.rows).cast<Real>();
    weighted = {weighted_.data(), weighted_.cols()};
  }
  const auto add = [&](simd::ProductOf<Real, double> product) {
    if (part.adds) product.addend = {product.out, product.out_step};
    product.is_b_padded = product.b.row_step % widest == 0;
    simd::multiply(product);
  };
  for_each_block(
      part.blocks(particles), product(values_.size(), pair_cost(dim)), [&](Index first, Index count) {
        add({count, dim, rows, {slopes_.row(first).data(), width}, weighted, part.sums + first * dim, dim});
        add({count,
             1,
             rows,
             {values_.row(first).data(), width},
             {own_weights.data(), 1, rows},
             part.sums + particles.count * dim + first,
             1});
      });
}

template class SmoothPanel<double>;
template class SmoothPanel<float>;

Vector network_on_cpu(ParticleView particles, const Matrix& inputs, const Activation& activation) {
  if (activation.is_relu()) return network(particles, inputs);
  require_same_dimension(particles, inputs);
  return Panels(SmoothPanel(activation)).function(particles, inputs);
}

}  // namespace rhoflow
