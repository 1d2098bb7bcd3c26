#include "models/two_layer/analysis/kernels.hpp"

#include <algorithm>

#include "activation/activation.hpp"
#include "cuda/scope.hpp"
#include "models/two_layer/analysis/device_frame.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

Points::Points(const Matrix& points, const Planes* planes) : points_(points) {
  for (Index i = 0; planes != nullptr && i < points.rows(); ++i) {
    const Planes::Row row = planes->locate(points.row(i).data());
    if (row.plane >= 0) by_plane_.insert({row.plane, {i, row.length < 0}});
  }
}

Points::Features Points::features(const Particles& particles, const Motion& motion,
                                  const Activation& activation, Index first, Index count) const {
  Features features{Matrix(count, points_.rows()), Matrix(count, points_.rows())};
  activate(activation, particles.inner().middleRows(first, count), points_, features.activations,
           features.gates);
  for (Index j = 0; j < count && !motion.kinks.empty(); ++j) {
    if (is_held_at_zero(particles, motion, activation, first + j)) features.gates.row(j).setZero();
    for_each_pinned(motion, first + j, [&](Index point, double gate) {
      features.gates(j, point) = gate;
      // On the plane σ is only rounding error, which would add a spurious rank to the kernels.
      features.activations(j, point) = 0;
    });
  }
  return features;
}

Kernels measure_kernels(const Points& points, const Particles& particles, const Motion& motion,
                        const Flow& flow) {
  const Index side = points.count(), size = side * side;
  if (side == 0) return {};
  const auto add_block = [&](Index first, Index count, VectorSpan sums) {
    const auto sum = [&](Index part) { return MatrixSpan(sums.data() + part * size, side, side); };
    for_each_block({count, 256}, 0, [&](Index offset, Index length) {
      const Index from = first + offset;
      auto [activations, gates] = points.features(particles, motion, flow.activation, from, length);
      const Eigen::ArrayXd root_mass = particles.mass().segment(from, length).cwiseSqrt();
      gates.array().colwise() *= root_mass * particles.outer().segment(from, length).array();
      if (flow.spherical) dense::add_gram(radial_features(particles, from, points.matrix(), gates), sum(3));
      dense::add_gram(gates, sum(0));
      activations.array().colwise() *= root_mass;
      dense::add_gram(activations, sum(1));
      activations.array().colwise() *= particles.inner().middleRows(from, length).rowwise().norm().array();
      dense::add_gram(activations, sum(2));
    });
  };
  const Blocks blocks = Blocks::at_most(std::clamp<Index>(4'000'000 / size, 1, 32), particles.count(), 256);
  Vector sums = cuda::in_use() && !flow.spherical
                    ? kernel_sums_on_device(points, particles, motion, flow.activation)
                    : sum_over_blocks(blocks, (flow.spherical ? 4 : 3) * size,
                                      product(particles.count(), size), add_block);
  ranks_of(particles).add_up(sums);
  const auto sum = [&](Index part) {
    Matrix symmetric = MatrixView(sums.data() + part * size, side, side);
    dense::mirror(symmetric);
    return symmetric;
  };

  Kernels kernels{.rkhs = sum(2),
                  .tangent = Matrix::Zero(side, side),
                  .inner = Matrix::Zero(side, side),
                  .outer = sum(1)};
  dense::add_gram(points.matrix().transpose(), kernels.inner);
  dense::mirror(kernels.inner);
  kernels.inner.array() *= sum(0).array();
  if (flow.spherical) kernels.inner -= sum(3);
  if (flow.trains_inner) kernels.tangent += flow.inner_rate * kernels.inner;
  if (flow.trains_outer) kernels.tangent += flow.outer_rate * kernels.outer;
  return kernels;
}

}  // namespace rhoflow
