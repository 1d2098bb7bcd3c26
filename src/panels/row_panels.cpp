#include "panels/row_panels.hpp"

#include <fmt/format.h>

#include "rhoflow/errors.hpp"
#include "support/communicator.hpp"
#include "support/products.hpp"

namespace rhoflow {
namespace {

// From here on a band of rows outgrows the L2 cache, and a general product's blocking is the better one.
constexpr Index high_dimension = 1024;

}  // namespace

simd::ParticleBlock RowPanel::block(ParticleView particles, Index first, Index count) {
  return {particles.weights + first * particles.dim,
          particles.outer().data() + first,
          particles.masses + first,
          keeps_gates_ ? gates_.data() + first * simd::gate_bytes : nullptr,
          count,
          particles.dim,
          margin_ > 0 ? margins_.data() : nullptr,
          margin_ > 0 ? marks_.data() + first : nullptr};
}

Vector RowPanel::outputs(ParticleView particles, MatrixView rows) {
  const Index width = simd::padded(rows.rows());
  const bool uses_product = particles.dim >= high_dimension && margin_ == 0;
  if (keeps_gates_) gates_.resize(particles.count * simd::gate_bytes);
  if (margin_ > 0) {
    margins_.setZero(width);
    margins_.head(rows.rows()) = margin_ * rows.rowwise().norm();
    marks_.assign(particles.count, 0);
  }
  const bool is_single = precision_ == Precision::single;
  const auto pack = [&](auto& tiles) {
    const Index size = simd::padded<float>(rows.rows()) * particles.dim;
    if (tiles.size() < size) tiles.resize(size);
    simd::pack_tiles(rows.data(), rows.cols(), rows.rows(), rows.cols(), tiles.data());
  };
  if (!uses_product) is_single ? pack(single_tiles_) : pack(tiles_);
  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    const auto add = [&](const auto& tiles) {
      simd::add_outputs(block(particles, first, count), tiles.data(), rows.rows(), sum.data());
    };
    if (!uses_product) return is_single ? add(single_tiles_) : add(tiles_);
    const Blocks parts{count, 256};
    Matrix heights = Matrix::Zero(parts.length(0), width);
    for (Index part = 0; part < parts.count(); ++part) {
      const Index from = first + parts.first(part), length = parts.length(part);
      simd::multiply({length,
                      rows.rows(),
                      particles.dim,
                      {particles.weights + from * particles.dim, particles.dim},
                      {rows.data(), 1, particles.dim},
                      heights.data(),
                      width},
                     precision_);
      simd::add_outputs_of_heights(block(particles, from, length), heights.data(), rows.rows(), sum.data());
    }
  };
  const double operations = product(particles.count, width, pair_cost(particles.dim));
  Vector function =
      sum_over_blocks(particle_blocks(particles), width, operations, add_block).head(rows.rows());
  if (particles.shard.ranks != nullptr) particles.shard.ranks->add_up(function);
  return function;
}

void RowPanel::correlate(ParticleView particles, const PanelOfRows& part, const Vector& weights) {
  const MatrixView& rows = part.rows;
  // The cost of outputs(), so that each block finds its gates in the same core's cache.
  const double operations = product(particles.count, simd::padded(rows.rows()), pair_cost(particles.dim));
  for_each_block(part.blocks(particles), operations, [&](Index first, Index count) {
    simd::sum_gated_rows({gates_.data() + first * simd::gate_bytes, simd::gate_bytes, count},
                         {rows.data(), weights.data(), rows.rows(), rows.cols()}, part.adds,
                         part.sums + first * particles.dim, precision_);
  });
  double* marks = part.sums + particles.count * particles.dim;
  for (Index j = 0; margin_ > 0 && j < particles.count; ++j)
    marks[j] = (part.adds ? marks[j] : 0) + marks_[j];
}

void require_same_dimension(ParticleView particles, const Matrix& inputs) {
  if (inputs.cols() != particles.dim) {
    throw InputError(
        fmt::format("the inputs have dimension {}, and the particles {}", inputs.cols(), particles.dim));
  }
}

Vector network(ParticleView particles, const Matrix& inputs) {
  require_same_dimension(particles, inputs);
  return Panels(RowPanel(false)).function(particles, inputs);
}

}  // namespace rhoflow
