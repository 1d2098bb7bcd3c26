#include "models/two_layer/field/flow.hpp"

#include <algorithm>
#include <cmath>

#include "activation/activation.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/size.hpp"
#include "panels/panel_loop.hpp"
#include "panels/sampled_kernels.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The gradient of the path norm, per unit of mass. At a kink it takes sign(0) = 0.
void add_path_force(ParticleView particles, double coefficient, double inner_rate, double outer_rate,
                    Vector& velocity) {
  const double norm = path_norm(particles);
  if (norm == 0) return;
  const double strength = coefficient * total_mass(particles);
  for (Index j = 0; j < particles.count; ++j) {
    const auto inner = particles.inner().row(j);
    const double length = inner.lpNorm<1>(), outer = particles.outer()[j];
    const double pull = strength * (outer * length / norm);
    velocity.segment(j * particles.dim, particles.dim) -=
        inner_rate * pull * outer * inner.cwiseSign().transpose();
    velocity[particles.count * particles.dim + j] -= outer_rate * pull * length;
  }
}

}  // namespace

double Flow::penalty(ParticleView particles) const {
  const double of_paths = path_penalty > 0 ? path_penalty * path_norm(particles) : 0;
  if (weight_decay == 0) return of_paths;
  double squares = 0;
  if (trains_inner) squares += inner_moment(particles);
  if (trains_outer) squares += outer_moment(particles);
  return weight_decay / 2 * squares + of_paths;
}

double Flow::speed(ParticleView velocity) const {
  return std::sqrt(inner_moment(velocity) / inner_rate + outer_moment(velocity) / outer_rate);
}

double path_norm(ParticleView particles) {
  const Vector paths = particles.inner().rowwise().lpNorm<1>().cwiseProduct(particles.outer().cwiseAbs());
  const Vector own = Vector::Constant(1, paths.cwiseProduct(particles.mass().cwiseSqrt()).stableNorm());
  const double norm = ranks_of(particles).join(own).stableNorm();
  return std::sqrt(total_mass(particles)) * norm;
}

void apply_flow(ParticleView particles, const Flow& flow, Vector& velocity) {
  const Index dim = particles.dim;
  const double inner_rate = flow.inner_pace(), outer_rate = flow.outer_pace();
  const auto scale_block = [&](Index first, Index count) {
    auto rises = velocity.segment(particles.count * dim + first, count);
    const auto outer = particles.outer().segment(first, count);
    simd::scale_gradients({particles.weights + first * dim, outer.data(), nullptr, nullptr, count, dim},
                          inner_rate, inner_rate * flow.weight_decay, velocity.data() + first * dim,
                          flow.activation.is_homogeneous() ? rises.data() : nullptr);
    rises = outer_rate * (rises - flow.weight_decay * outer);
  };
  // The field's own blocks, so that each finds its gradients in the same core's cache.
  for_each_block(particle_blocks(particles), product(particles.count, dim + 8, 16), scale_block);
  if (flow.path_penalty > 0) add_path_force(particles, flow.path_penalty, inner_rate, outer_rate, velocity);
  if (flow.spherical) project_on_tangents(particles, MatrixSpan(velocity.data(), particles.count, dim));
}

}  // namespace rhoflow
