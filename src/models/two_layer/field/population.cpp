#include "models/two_layer/field/population.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/two_layer/field/circle.hpp"
#include "models/two_layer/measure/size.hpp"
#include "panels/sampled_kernels.hpp"
#include "support/dense.hpp"

namespace rhoflow {
namespace {

using std::numbers::pi;
// What an arc cosine and a square root cost, in multiplications.
constexpr Index angle_cost = 50;

ParticleView no_particles(Index dim) {
  return {.dim = dim};
}

}  // namespace

Matrix gaussian_products(const Matrix& a, const Matrix& b) {
  Matrix products = dense::row_products(a, b);
  const Vector a_norms = a.rowwise().norm(), b_norms = b.rowwise().norm();
  for_each_block({a.rows(), 16}, product(products.size(), 10 * angle_cost), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      for (Index k = 0; k < b.rows(); ++k) {
        const double norms = a_norms[i] * b_norms[k];
        const double cosine = norms > 0 ? std::clamp(products(i, k) / norms, -1.0, 1.0) : 0;
        products(i, k) =
            norms * (std::sqrt((1 - cosine) * (1 + cosine)) + std::acos(-cosine) * cosine) / (2 * pi);
      }
    }
  });
  return products;
}

double gaussian_mean_square(ParticleView particles) {
  Ridges ridges;
  ridges.assign(particles, no_particles(particles.dim));
  ridges.pull_each_other();
  return ridges.mean_square();
}

void Ridges::assign(ParticleView teacher, ParticleView particles) {
  const Index count = teacher.count + particles.count, dim = teacher.dim;
  blocks_ = {simd::padded(count), count < 2048 ? 64 : simd::largest_source_block};
  units_.setZero(blocks_.items, dim);
  weights_.setZero(blocks_.items);
  Index ridge = 0;
  for (const auto& [part, sign] : {std::pair(teacher, 1.0), std::pair(particles, -1.0)}) {
    for (Index j = 0; j < part.count; ++j, ++ridge) {
      const double length = inner_norm(part, j);
      if (length != 0) units_.row(ridge) = part.inner().row(j) / length;
      weights_[ridge] = sign * part.mass()[j] * part.outer()[j] * length;
    }
  }
  tiles_.resize(units_.size());
  simd::pack_tiles(units_.data(), dim, units_.rows(), dim, tiles_.data());
  sums_.setZero(blocks_.items * (dim + 1));
}

simd::SourceBlock Ridges::block(Index index) {
  const Index first = blocks_.first(index), dim = units_.cols();
  return {units_.data() + first * dim, tiles_.data() + first * dim, weights_.data() + first,
          sums_.data() + first * (dim + 1), blocks_.length(index)};
}

// In round r, blocks a and b meet if a + b ≡ r. No block is in two pairs of a round, so each sum grows in
// the same order on any number of threads.
void Ridges::pull_each_other() {
  const Index count = blocks_.count(), dim = units_.cols();
  const double operations = product(blocks_.items, blocks_.size, 3 * dim + angle_cost) / 2;
  for (Index round = 0; round < count; ++round) {
    const Index first = (round + 1) / 2, last = (round + count) / 2;
    parallel_for(last - first + 1, operations, [&](Index pair) {
      const Index a = (first + pair) % count, b = (round - a + count) % count;
      simd::add_angle_terms(block(a), block(b), dim, a != b);
    });
  }
}

void Ridges::pull_by(Ridges& others) {
  const Index dim = units_.cols();
  parallel_for(blocks_.count(), product(blocks_.items, others.blocks_.items, 2 * dim + angle_cost),
               [&](Index a) {
                 for (Index b = 0; b < others.blocks_.count(); ++b)
                   simd::add_angle_terms(block(a), others.block(b), dim, false);
               });
}

double Ridges::sum(Index ridge, Index component) const {
  return sums_[(ridge / simd::widest * (units_.cols() + 1) + component) * simd::widest +
               ridge % simd::widest];
}

void Ridges::read_pulls(Index first, MatrixSpan out) const {
  const Index dim = units_.cols();
  for (Index j = 0; j < out.rows(); ++j) {
    const Index ridge = first + j;
    // At Θ = 0 every gate is shut.
    const double factor = units_.row(ridge).isZero(0) ? 0 : 1 / (2 * pi);
    for (Index k = 0; k < dim; ++k) out(j, k) = factor * (sum(ridge, k) + sum(ridge, dim) * units_(ridge, k));
  }
}

double Ridges::mean_square() const {
  const Index dim = units_.cols();
  double total = 0;
  for (Index ridge = 0; ridge < blocks_.items; ++ridge) {
    double radial = sum(ridge, dim);
    for (Index k = 0; k < dim; ++k) radial += sum(ridge, k) * units_(ridge, k);
    total += weights_[ridge] * radial;
  }
  // Near a perfect fit the terms cancel to rounding, of either sign.
  return total < 0 ? 0 : total / (2 * pi);
}

double PopulationField::gradients(ParticleView particles, MatrixSpan out) {
  residual_.assign(teacher_, particles);
  residual_.pull_each_other();
  residual_.read_pulls(teacher_.count(), out);
  return (residual_.mean_square() + noise_ * noise_) / 2;
}

Matrix PopulationField::potential_gradient(ParticleView particles, const Matrix& directions) {
  Particles at(directions.rows(), directions.cols());
  at.inner() = directions;
  Ridges probes;
  probes.assign(at, no_particles(at.dim()));
  residual_.assign(teacher_, particles);
  probes.pull_by(residual_);
  Matrix gradient(directions.rows(), directions.cols());
  probes.read_pulls(0, {gradient.data(), gradient.rows(), gradient.cols()});
  return gradient;
}

std::unique_ptr<Field> make_population_field(const Particles& teacher, double noise) {
  if (teacher.dim() == 2) return std::make_unique<CircleField>(teacher, noise);
  return std::make_unique<PopulationField>(teacher, noise);
}

}  // namespace rhoflow
