#include "models/two_layer/analysis/diagnostics.hpp"

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/measure/per_particle.hpp"
#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

// A rank may have no particles.
double largest(const Eigen::Ref<const Vector>& values, double least) {
  for (const double value : values) least = std::max(least, value);
  return least;
}

StationarityResiduals over_all_ranks(ParticleView particles, double speed, double growth, double turning) {
  const Communicator& ranks = ranks_of(particles);
  growth = ranks.max(growth);
  return {speed, std::isinf(growth) ? 0 : growth, ranks.max(turning)};
}

// Without homogeneity a particle at 0 can move, and its velocity does not follow from g_j alone.
StationarityResiduals residuals_of_velocity(const Particles& particles, const Motion& motion,
                                            const Flow& flow) {
  Particles velocity(motion.gradients, motion.potentials, particles.mass(), particles.shard());
  apply_flow(particles, flow, velocity.weights());
  double growth = -HUGE_VAL, turning = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    if (!is_living(particles, j)) continue;
    const double length = inner_norm(particles, j), size = std::hypot(length, particles.outer()[j]);
    const Vector direction = particles.inner().row(j) / (length > 0 ? length : 1),
                 shift = velocity.inner().row(j) / size;
    const double stretching = shift.dot(direction);
    growth = std::max(
        growth, length / size * stretching + particles.outer()[j] / size * (velocity.outer()[j] / size));
    if (length > 0) turning = std::max(turning, (shift - stretching * direction).norm() * (size / length));
  }
  return over_all_ranks(particles, flow.speed(velocity), growth, turning);
}

}  // namespace

StationarityResiduals StationarityResiduals::allowed(const Scales& scales, double threshold) {
  return {threshold * scales.speed(), threshold * scales.rate(), threshold * scales.rate()};
}

StationarityResiduals stationarity_residuals(const Particles& particles, const Motion& motion,
                                             const Flow& flow) {
  if (!flow.activation.is_homogeneous() || flow.path_penalty > 0 || flow.spherical)
    return residuals_of_velocity(particles, motion, flow);
  const double a = flow.inner_rate, b = flow.outer_rate;
  const auto parts = per_particle<3>(particles, [&](Index j) -> Eigen::RowVector3d {
    if (!is_living(particles, j)) return {0, -HUGE_VAL, 0};
    const double length = inner_norm(particles, j);
    const double unit = std::max(length, std::abs(particles.outer()[j]));
    const double inner = length / unit, outer = particles.outer()[j] / unit;
    const double stretching = flow.trains_inner ? outer * motion.radial[j] - flow.weight_decay * inner : 0;
    const double swerving = flow.trains_inner ? std::abs(outer) * motion.tangent[j] : 0;
    const double rising = flow.trains_outer ? inner * motion.radial[j] - flow.weight_decay * outer : 0;
    return {unit * unit * (a * stretching * stretching + a * swerving * swerving + b * rising * rising),
            (a * inner * stretching + b * outer * rising) / (inner * inner + outer * outer),
            inner > 0 ? a * swerving / inner : 0};
  });
  return over_all_ranks(particles, std::sqrt(integral(particles, parts.col(0))),
                        largest(parts.col(1), -HUGE_VAL), largest(parts.col(2), 0));
}

const char* obstacle_to_balance(const Flow& flow) {
  if (!flow.activation.is_homogeneous()) return "the activation is not homogeneous";
  if (flow.spherical) return "the flow is spherical";
  if (flow.temperature > 0) return "the run has a temperature";
  return flow.common_decay() ? nullptr : "the layers decay at different rates";
}

RatedLengths::RatedLengths(const Flow& flow, const Particles& particles, Index j)
    : inner(inner_norm(particles, j) / std::sqrt(flow.inner_rate)),
      outer(std::abs(particles.outer()[j]) / std::sqrt(flow.outer_rate)) {}

double imbalance(const Problem& problem, const Particles& particles, double time) {
  if (obstacle_to_balance(problem.flow) != nullptr) return std::nan("");
  const double fade = std::exp(-problem.flow.common_decay().value_or(0) * time);
  const Vector departures = per_particle(particles, [&](Index j) {
    if (!is_living(particles, j)) return 0.0;
    const RatedLengths now(problem.flow, particles, j), first(problem.flow, problem.start, j);
    const double unit = std::max(now.inner, now.outer);
    const double inner = now.inner / unit, outer = now.outer / unit;
    const double lawful = excess(first.inner, first.outer) * fade / unit;
    const double departure = (outer - inner) * (outer + inner) - lawful * std::abs(lawful);
    return std::abs(departure) / (inner * inner + outer * outer);
  });
  return ranks_of(particles).max(largest(departures, 0));
}

double mean_kinks(const Particles& particles, const Motion& motion) {
  double kinks = 0, living = 0;
  for (Index j = 0; j < std::ssize(motion.kinks); ++j) {
    if (!is_living(particles, j)) continue;
    kinks += static_cast<double>(motion.kinks[j].size());
    ++living;
  }
  kinks = ranks_of(particles).sum(kinks);
  living = ranks_of(particles).sum(living);
  return living > 0 ? kinks / living : 0;
}

double test_loss(const Problem& problem, const Particles& particles, const Motion& motion) {
  if (!problem.test) return problem.is_population() ? motion.loss : std::nan("");
  return misfit_of(problem.flow, *problem.test, particles).mean();
}

}  // namespace rhoflow
