#include "analysis/diagnostics.hpp"

#include <algorithm>
#include <cmath>

#include "measure/size.hpp"

namespace rhoflow {

Unrest Unrest::allowed(const Scales& scales, double threshold) {
  return {threshold * scales.speed(), threshold * scales.rate(), threshold * scales.rate()};
}

Unrest measure_unrest(const Particles& particles, const Motion& motion, const Flow& flow) {
  double squared_speed = 0, growth = -HUGE_VAL, turning = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    if (!is_living(particles, j)) continue;
    const double length = inner_norm(particles, j);
    const double unit = std::max(length, std::abs(particles.outer()[j]));
    const double inner = length / unit, outer = particles.outer()[j] / unit;
    const double stretching = flow.trains_inner ? outer * motion.radial[j] - flow.weight_decay * inner : 0;
    const double swerving = flow.trains_inner ? std::abs(outer) * motion.tangent[j] : 0;
    const double rising = flow.trains_outer ? inner * motion.radial[j] - flow.weight_decay * outer : 0;
    squared_speed +=
        particles.mass()[j] * unit * unit * (stretching * stretching + swerving * swerving + rising * rising);
    growth = std::max(growth, (inner * stretching + outer * rising) / (inner * inner + outer * outer));
    if (inner > 0) turning = std::max(turning, swerving / inner);
  }
  return {std::sqrt(squared_speed), std::isinf(growth) ? 0 : growth, turning};
}

double imbalance(const Problem& problem, const Particles& particles, double time) {
  const double fade = std::exp(-problem.flow.weight_decay * time);
  double worst = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    if (!is_living(particles, j)) continue;
    const double length = inner_norm(particles, j);
    const double unit = std::max(length, std::abs(particles.outer()[j]));
    const double inner = length / unit, outer = std::abs(particles.outer()[j]) / unit;
    const double lawful = excess(inner_norm(problem.start, j), problem.start.outer()[j]) * fade / unit;
    const double departure = (outer - inner) * (outer + inner) - lawful * std::abs(lawful);
    worst = std::max(worst, std::abs(departure) / (inner * inner + outer * outer));
  }
  return worst;
}

double mean_kinks(const Particles& particles, const Motion& motion) {
  double kinks = 0, living = 0;
  for (Index j = 0; j < std::ssize(motion.kinks); ++j) {
    if (!is_living(particles, j)) continue;
    kinks += static_cast<double>(motion.kinks[j].size());
    ++living;
  }
  return living > 0 ? kinks / living : 0;
}

double test_loss(const Problem& problem, const Particles& particles, const Motion& motion) {
  if (!problem.test) return problem.train ? std::nan("") : motion.loss;
  const Vector residual = problem.test->targets - network(particles, problem.test->inputs);
  return residual.squaredNorm() / (2 * static_cast<double>(residual.size()));
}

}  // namespace rhoflow
