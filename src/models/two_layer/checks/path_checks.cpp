#include "models/two_layer/checks/path_checks.hpp"

#include <fmt/format.h>

#include "loss/loss.hpp"
#include "models/two_layer/analysis/diagnostics.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "models/two_layer/analysis/representation.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/predict.hpp"

namespace rhoflow {
namespace {

// The size of the terms that cancel in y − f, which sets the residual's rounding.
double gross_size(const Particles& particles, const Scales& scales) {
  return scales.target + scales.input * particle_weights(particles).sum();
}

// Φ(Θ_j) and ∇Φ(Θ_j), computed independently of the snapshot's motion.
Coefficients recompute_correlations(Snapshot& snapshot) {
  const Problem& problem = snapshot.problem();
  const Particles& particles = snapshot.particles();
  MotionMeter& meter = snapshot.workspace().meter;
  if (problem.train) {
    const Points rows(problem.train->inputs, meter.planes());
    return correlate(snapshot, rows, snapshot.motion().residual / rows.count());
  }
  Matrix gradients = meter.field().potential_gradient(particles, particles.inner());
  if (!problem.flow.activation.is_homogeneous())
    return {meter.field().potential(particles, particles.inner()), std::move(gradients)};
  return {gradients.cwiseProduct(particles.inner()).rowwise().sum(), std::move(gradients)};
}

// −∇J·velocity, with ∇J from `own` and the velocity from `motion`.
double descent_rate(const Particles& particles, const Flow& flow, const Coefficients& own,
                    const Motion& motion) {
  double rate = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    const double outer = particles.outer()[j], decay = flow.weight_decay, mass = particles.mass()[j];
    const auto inner = particles.inner().row(j);
    if (flow.trains_inner) {
      Matrix force = outer * motion.gradients.row(j) - decay * inner;
      if (flow.spherical) project_on_tangent(particles, j, force);
      rate += flow.inner_rate * mass * (outer * own.inner.row(j) - decay * inner).dot(force.row(0));
    }
    if (flow.trains_outer) {
      const double potential =
          flow.activation.is_homogeneous() ? motion.gradients.row(j).dot(inner) : motion.potentials[j];
      rate += flow.outer_rate * mass * (own.outer[j] - decay * outer) * (potential - decay * outer);
    }
  }
  return rate;
}

// The unit in which rates of descent are compared. At rest the speed is a sum of terms that cancel, and is
// known only to their rounding.
double unit_of_rates(Snapshot& snapshot, const Motion& motion, const Scales& scales, double squared_speed) {
  const Flow& flow = snapshot.problem().flow;
  const double residual =
      loss_function(flow.loss).has_exponential_tail
          ? rms(motion.residual)
          : std::max(std::sqrt(2 * std::abs(motion.loss)), 1e-4 * gross_size(snapshot.particles(), scales));
  double terms =
      second_moment(snapshot.particles()) * std::pow(scales.input * residual + flow.weight_decay, 2);
  // Where σ(0) is not 0, the features of small particles are not small.
  if (!flow.activation.is_homogeneous() && snapshot.kernels().outer.size() > 0)
    terms += snapshot.kernels().outer.diagonal().mean() * residual * residual;
  return squared_speed + 1e-4 * std::max(flow.inner_rate, flow.outer_rate) * terms + least_square;
}

double dissipation_rate(Snapshot& snapshot, const Coefficients& own) {
  const Problem& problem = snapshot.problem();
  if (!points_are_rows(problem)) return quadratic_form(snapshot, Kernel::tangent, own);
  const Vector weights = snapshot.motion().residual / problem.train->size();
  return weights.dot(dense::times(snapshot.kernels().tangent, weights));
}

}  // namespace

RateErrors measure_rate_errors(Snapshot& snapshot, const Motion& motion, const Scales& scales) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const Coefficients own = recompute_correlations(snapshot);
  const double squared_speed = std::pow(stationarity_residuals(particles, motion, flow).speed, 2);
  const double unit = unit_of_rates(snapshot, motion, scales, squared_speed);
  return {std::abs(descent_rate(particles, flow, own, motion) - squared_speed) / unit,
          std::abs(dissipation_rate(snapshot, own) - squared_speed) / unit};
}

PathChecks::PathChecks(const Problem& problem, const RunProperties& run)
    : problem_(problem),
      run_(run),
      largest_sizes_(Vector::Constant(
          problem.start.count(), std::pow(run.flow.speed(problem.start), 2) / problem.start.mass().sum())),
      is_lost_(problem.start.count()),
      fall_(run.flow.loss, run.scales, run.tolerance,
            [&problem](const Vector& change) { return problem.flow.speed(problem.start.with(change)); }) {
  if (run.keeps_balance && run.flow.trains_both()) {
    balance.note = run.method + " keeps the balance by construction";
    signs.note = "it follows from the exact balance";
  }
}

void PathChecks::add(Snapshot& snapshot, Index frame) {
  frame_ = frame;
  const std::string when = fmt::format(" at t = {:g}", snapshot.time());
  const bool has_balance_law = run_.flow.trains_both() && obstacle_to_balance(run_.flow) == nullptr;
  if (has_balance_law) check_balance(snapshot);
  if (has_balance_law && run_.unbalanced == 0 && run_.flow.inner_rate == run_.flow.outer_rate)
    check_order(snapshot);
  const Particles& particles = snapshot.particles();
  fall_.add(snapshot.time(), particles.weights(), snapshot.motion().loss + run_.flow.penalty(particles),
            gross_size(particles, run_.scales), descent);
  if (run_.flow.path_penalty > 0) return;
  if (unmet_hypothesis("rate", run_).empty()) check_rate(snapshot);
  const RateErrors errors = measure_rate_errors(snapshot, snapshot.motion(), run_.scales);
  descent.offer(errors.descent, allowed_rate_error, "the gap between -dJ/dt and speed²" + when);
  if (run_.flow.weight_decay == 0) {
    dissipation.offer(errors.dissipation, allowed_rate_error, "the gap between E E[r K r] and speed²" + when);
  }
}

double PathChecks::allowed_drift() const {
  return run_.keeps_balance ? allowed_imbalance(0, 0) : allowed_imbalance(run_.tolerance, run_.steps[frame_]);
}

// The logarithm of the most that θ² + |Θ|² can grow from the frame before this to the end of the run.
double PathChecks::growth_left() const {
  const double rate = std::max(run_.flow.inner_rate, run_.flow.outer_rate);
  double growth = 0, most = 0;
  for (Index k = std::max<Index>(frame_, 1); k < run_.times.size(); ++k) {
    const double peak = std::max(run_.peaks[k - 1], run_.peaks[k]);
    growth += 2 * rate * (peak - run_.flow.weight_decay) * (run_.times[k] - run_.times[k - 1]);
    most = std::max(most, growth);
  }
  return most;
}

// An error in the balance that a particle gets while it is large remains when it shrinks. So unless the
// solver keeps the balance, the error is measured against the particle's largest size so far. The check also
// fails if a particle ends with a large error relative to its present size, and could have grown back to
// affect f.
void PathChecks::check_balance(const Snapshot& snapshot) {
  const Particles &particles = snapshot.particles(), &start = problem_.start;
  const double fade = std::exp(-run_.flow.common_decay().value() * snapshot.time());
  const double allowed = allowed_drift(), gross = gross_imbalance(run_.tolerance);
  const double least_that_matters =
      std::sqrt(run_.tolerance * run_.scales.target / run_.scales.input) * std::exp(-growth_left() / 2);
  double worst = 0, worst_lost = 0, changed = 0;
  Index worst_particle = 0, lost_particle = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    if (!is_living(particles, j)) continue;
    const auto [inner, outer] = RatedLengths(run_.flow, particles, j);
    const RatedLengths first(run_.flow, start, j);
    const double size = std::hypot(inner, outer);
    largest_sizes_[j] = std::max(largest_sizes_[j], size * size);
    const double unit = run_.keeps_balance ? size : std::sqrt(largest_sizes_[j]);
    const double lawful = excess(first.inner, first.outer) * fade / unit;
    const double departure =
        std::abs((outer - inner) / unit * ((outer + inner) / unit) - lawful * std::abs(lawful));
    if (departure > worst) {
      worst = departure;
      worst_particle = j;
    }
    const double own_departure = departure * (unit / size) * (unit / size);
    if (own_departure > gross && size * std::sqrt(particles.mass()[j]) > least_that_matters)
      is_lost_[j] = true;
    if (is_lost_[j] && own_departure > worst_lost) {
      worst_lost = own_departure;
      lost_particle = j;
    }
    // A θ within the solver's error of 0 has no reliable sign.
    const bool is_resolved = std::pow(outer / unit, 2) > allowed;
    if (is_resolved && is_balanced(run_.flow, start, j) &&
        (particles.outer()[j] < 0) != (start.outer()[j] < 0))
      ++changed;
  }
  balance.offer(worst, allowed,
                fmt::format("the imbalance of particle {} at t = {:g}", worst_particle + 1, snapshot.time()));
  if (frame_ + 1 == run_.times.size() && worst_lost > gross) {
    balance.offer(
        worst_lost, gross,
        fmt::format("the imbalance of particle {} at the end, over its own size,", lost_particle + 1));
  }
  if (run_.balanced == 0) return;
  signs.offer(changed, 0, fmt::format("the number of changed signs at t = {:g}", snapshot.time()));
}

// Dou and Liang's Corollary 5.1 for the squared loss, which is 1-strongly convex, with f* = y: −dL/dt ≥ 2 λ
// L, where λ is the least eigenvalue of K(X,X)/n.
void PathChecks::check_rate(Snapshot& snapshot) {
  if (!points_are_rows(problem_)) {
    rate.obstacle = problem_.is_population() ? "the population has no rows"
                                             : "it needs K on every row; raise output.kernel_points";
    return;
  }
  const Vector eigenvalues = dense::eigenvalues(snapshot.kernels().tangent / problem_.train->size());
  if (rank_of(eigenvalues, default_cutoff) < eigenvalues.size()) {
    rate.obstacle = "K is singular on the rows";
    return;
  }
  const Motion& motion = snapshot.motion();
  const double fall = std::pow(stationarity_residuals(snapshot.particles(), motion, run_.flow).speed, 2);
  const double least_fall = 2 * eigenvalues.minCoeff() * motion.loss;
  rate.offer(std::max(least_fall - fall, 0.0) / unit_of_rates(snapshot, motion, run_.scales, fall),
             allowed_rate_error,
             fmt::format("the shortfall of -dL/dt from 2λL at t = {:g}", snapshot.time()));
  if (least_fall < least_square) return;
  least_rate_ratio_ = std::min(least_rate_ratio_, fall / least_fall);
  rate.note = fmt::format("-dL/dt is at least {:.3g} times 2λL", least_rate_ratio_);
}

void PathChecks::check_order(Snapshot& snapshot) {
  const Kernels& kernels = snapshot.kernels();
  if (kernels.rkhs.size() == 0 || kernels.rkhs.trace() < least_square) return;
  const double squared_reach = snapshot.particles().inner().rowwise().squaredNorm().maxCoeff();
  // The order follows from the balance law, so its error too is measured against the largest sizes so far.
  const Particles& particles = snapshot.particles();
  const double shrinkage = run_.keeps_balance ? 1
                                              : run_.flow.inner_rate * particles.mass().dot(largest_sizes_) /
                                                    second_moment(particles);
  const double unit = kernels.tangent.trace() / run_.flow.inner_rate * shrinkage;
  const auto compare = [&](const Matrix& larger, const Matrix& smaller, const char* statement) {
    const double lowest = dense::eigenvalues((larger - smaller) / unit).minCoeff();
    order.offer(lowest >= 0 ? 0 : -lowest, allowed_drift(),
                fmt::format("the violation of {} at t = {:g}", statement, snapshot.time()));
  };
  compare(kernels.tangent / run_.flow.inner_rate, kernels.inner, "K ⪰ K_inner");
  compare(kernels.inner, kernels.outer, "K_inner ⪰ K_outer");
  compare(kernels.outer, kernels.rkhs / squared_reach, "K_outer ⪰ H/D²");
}

}  // namespace rhoflow
