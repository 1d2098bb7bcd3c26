#include "models/two_layer/analysis/features.hpp"

#include <algorithm>
#include <array>

#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Particles whose features are held at once.
Index batch_for(const Points& points) {
  return std::clamp<Index>(1'000'000 / std::max<Index>(points.count(), 1), 16, 256);
}

struct KernelWeights {
  Vector outer, inner;
};

KernelWeights weights_of(const Snapshot& snapshot, Kernel kernel) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const Vector& mass = particles.mass();
  if (kernel == Kernel::rkhs) return {mass.cwiseProduct(particles.inner().rowwise().squaredNorm()), {}};
  KernelWeights weights{Vector::Zero(mass.size()), {}};
  const bool is_tangent = kernel == Kernel::tangent;
  if (kernel == Kernel::outer || (is_tangent && flow.trains_outer))
    weights.outer = (is_tangent ? flow.outer_rate : 1) * mass;
  if (kernel == Kernel::inner || (is_tangent && flow.trains_inner)) {
    weights.inner = (is_tangent ? flow.inner_rate : 1) * mass.cwiseProduct(particles.outer().cwiseAbs2());
  }
  return weights;
}

Matrix kernel_tile(Snapshot& snapshot, const KernelWeights& weights, const Matrix& a, const Matrix& b) {
  const Particles& particles = snapshot.particles();
  const Planes* planes = snapshot.workspace().meter.planes();
  const Points left(a, planes), right(b, planes);
  Matrix outer = Matrix::Zero(a.rows(), b.rows()), gated = outer;
  for_each_block({particles.count(), 256}, 0, [&](Index first, Index count) {
    const auto features_at = [&](const Points& points) {
      return points.features(particles, snapshot.motion(), snapshot.problem().flow.activation, first, count);
    };
    Points::Features at_a = features_at(left), at_b = features_at(right);
    const auto add = [&](const Vector& weight, const Matrix& first_side, const Matrix& second_side,
                         Matrix& sum) {
      dense::add_column_products(Matrix(weight.segment(first, count).asDiagonal() * first_side), second_side,
                                 sum);
    };
    add(weights.outer, at_a.activations, at_b.activations, outer);
    if (weights.inner.size() == 0) return;
    if (snapshot.problem().flow.spherical) {
      add(weights.inner, -radial_features(particles, first, a, at_a.gates),
          radial_features(particles, first, b, at_b.gates), outer);
    }
    add(weights.inner, at_a.gates, at_b.gates, gated);
  });
  if (weights.inner.size() > 0) outer += gated.cwiseProduct(dense::row_products(a, b));
  return outer;
}

// In a spherical flow, projects row j on the tangent space at Θ_j.
Matrix followed(const Snapshot& snapshot, Matrix rows) {
  if (snapshot.problem().flow.spherical) project_on_tangents(snapshot.particles(), rows);
  return rows;
}

}  // namespace

std::string_view name(Kernel kernel) {
  return std::array{"H", "K", "K_inner", "K_outer"}[static_cast<std::size_t>(kernel)];
}

const Matrix& matrix_of(const Kernels& kernels, Kernel kernel) {
  return *std::array{&kernels.rkhs, &kernels.tangent, &kernels.inner,
                     &kernels.outer}[static_cast<std::size_t>(kernel)];
}

Kernel learned_kernel(const Flow& flow) {
  return flow.trains_outer ? Kernel::outer : Kernel::inner;
}

Coefficients correlate(Snapshot& snapshot, const Points& points, const Vector& weights) {
  const Particles& particles = snapshot.particles();
  const Motion& motion = snapshot.motion();
  Coefficients sums{Vector(particles.count()), Matrix::Zero(particles.count(), particles.dim())};
  for_each_block({particles.count(), batch_for(points)}, product(sums.inner.size(), points.count(), 2),
                 [&](Index first, Index count) {
                   auto [activations, gates] =
                       points.features(particles, motion, snapshot.problem().flow.activation, first, count);
                   sums.outer.segment(first, count) = dense::times(activations, weights);
                   gates.array().rowwise() *= weights.transpose().array();
                   dense::add_product(gates, points.matrix(), sums.inner.middleRows(first, count));
                 });
  return sums;
}

Coefficients residual_correlations(Snapshot& snapshot) {
  return {snapshot.motion().potentials, snapshot.motion().gradients};
}

Coefficients apply_kernel(const Snapshot& snapshot, Kernel kernel, Coefficients correlations) {
  const KernelWeights weights = weights_of(snapshot, kernel);
  correlations.outer.array() *= weights.outer.array();
  if (weights.inner.size() == 0) return {std::move(correlations.outer), {}};
  correlations.inner = followed(snapshot, std::move(correlations.inner));
  correlations.inner.array().colwise() *= weights.inner.array();
  return correlations;
}

double quadratic_form(const Snapshot& snapshot, Kernel kernel, const Coefficients& correlations) {
  const KernelWeights weights = weights_of(snapshot, kernel);
  double own = weights.outer.dot(correlations.outer.cwiseAbs2());
  if (weights.inner.size() > 0)
    own += weights.inner.dot(followed(snapshot, correlations.inner).rowwise().squaredNorm());
  return ranks_of(snapshot.particles()).sum(own);
}

Vector evaluate(Snapshot& snapshot, const Coefficients& function, const Matrix& inputs) {
  const Particles& particles = snapshot.particles();
  const Activation& activation = snapshot.problem().flow.activation;
  if (!ranks_of(particles).any(function.inner.size() > 0)) {
    return function_of(
        snapshot.problem(),
        Particles(particles.inner(), function.outer, Vector::Ones(particles.count()), particles.shard()),
        inputs);
  }
  const Motion& motion = snapshot.motion();
  const Points points(inputs, snapshot.workspace().meter.planes());
  const Index batch = batch_for(points);
  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    for_each_block({count, batch}, 0, [&](Index offset, Index length) {
      const Index from = first + offset;
      const auto [activations, gates] = points.features(particles, motion, activation, from, length);
      const Matrix slopes = dense::row_products(function.inner.middleRows(from, length), inputs);
      sum += dense::transposed_times(activations, function.outer.segment(from, length));
      sum += gates.cwiseProduct(slopes).colwise().sum();
    });
  };
  Vector values = sum_over_blocks(Blocks::at_most(16, particles.count(), batch), inputs.rows(),
                                  product(function.inner.size(), inputs.rows(), 2), add_block);
  ranks_of(particles).add_up(values);
  return values;
}

Matrix kernel_between(Snapshot& snapshot, Kernel kernel, const Matrix& a, const Matrix& b) {
  const KernelWeights weights = weights_of(snapshot, kernel);
  snapshot.motion();  // Now, since the threads share it.
  const bool is_symmetric = a.rows() == b.rows() && a == b;
  const Blocks rows{a.rows(), 512}, columns{b.rows(), 512};
  Matrix values(a.rows(), b.rows());
  parallel_for(rows.count() * columns.count(), product(values.size(), snapshot.particles().count()),
               [&](Index tile) {
                 const Index i = tile / columns.count(), j = tile % columns.count();
                 if (is_symmetric && j > i) return;
                 values.block(rows.first(i), columns.first(j), rows.length(i), columns.length(j)) =
                     kernel_tile(snapshot, weights, a.middleRows(rows.first(i), rows.length(i)),
                                 b.middleRows(columns.first(j), columns.length(j)));
               });
  if (is_symmetric) dense::mirror(values);
  return values;
}

}  // namespace rhoflow
