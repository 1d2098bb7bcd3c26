#include "theory/verify/path_checks.hpp"

#include <fmt/format.h>

#include "analysis/diagnostics.hpp"
#include "measure/size.hpp"
#include "theory/regression.hpp"
#include "theory/representation.hpp"

namespace rhoflow {
namespace {

// Squares of anything smaller have lost digits to underflow.
constexpr double least_square = 1e-280;
// A solver aims at its tolerance with an estimate of its error, in a mean over the particles.
constexpr double error_margin = 10;

// The size of the terms that cancel in y − f, which sets the residual's rounding.
double gross_size(const Particles& particles, const Scales& scales) {
  return scales.target + scales.input * particle_weights(particles).sum();
}

// Φ(Θ_j) and g_j, by another route than the snapshot's motion took.
Coefficients recompute_correlations(Snapshot& snapshot) {
  const Problem& problem = snapshot.problem();
  const Particles& particles = snapshot.particles();
  MotionMeter& meter = snapshot.instruments().meter;
  if (problem.train) {
    const Points rows(problem.train->inputs, meter.planes());
    return correlate(snapshot, rows, (problem.train->targets - snapshot.motion().function) / rows.count());
  }
  Matrix gradients = meter.field().potential_gradient(particles, particles.inner());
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
      rate += mass *
              (outer * own.inner.row(j) - decay * inner).dot(outer * motion.gradients.row(j) - decay * inner);
    }
    if (flow.trains_outer) {
      rate += mass * (own.outer[j] - decay * outer) * (motion.gradients.row(j).dot(inner) - decay * outer);
    }
  }
  return rate;
}

double dissipation_rate(Snapshot& snapshot, const Coefficients& own) {
  const Problem& problem = snapshot.problem();
  if (!points_are_rows(problem)) return quadratic_form(snapshot, Kernel::tangent, own);
  const Vector weights = (problem.train->targets - snapshot.motion().function) / problem.train->size();
  return weights.dot(dense::times(snapshot.kernels().tangent, weights));
}

}  // namespace

RateErrors measure_rate_errors(Snapshot& snapshot, const Motion& motion, const Scales& scales) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const Coefficients own = recompute_correlations(snapshot);
  const double squared_speed = std::pow(measure_unrest(particles, motion, flow).speed, 2);
  // At rest the speed is a sum of terms that cancel, and is known only to their rounding.
  const double residual = std::max(std::sqrt(2 * motion.loss), 1e-4 * gross_size(particles, scales));
  const double terms = second_moment(particles) * std::pow(scales.input * residual + flow.weight_decay, 2);
  const double unit = squared_speed + 1e-4 * terms + least_square;
  return {std::abs(descent_rate(particles, flow, own, motion) - squared_speed) / unit,
          std::abs(dissipation_rate(snapshot, own) - squared_speed) / unit};
}

PathChecks::PathChecks(const Problem& problem, const Circumstances& run)
    : problem_(problem),
      run_(run),
      largest_sizes_(Vector::Constant(problem.start.count(),
                                      second_moment(problem.start) / problem.start.mass().sum())) {
  if (run.keeps_balance && run.flow.trains_both()) {
    balance.note = run.method + " keeps the balance by construction";
    signs.note = "so it keeps the signs too";
  }
}

void PathChecks::add(Snapshot& snapshot) {
  const std::string when = fmt::format(" at t = {:g}", snapshot.time());
  if (run_.flow.trains_both()) check_balance(snapshot);
  if (run_.flow.trains_both() && run_.unbalanced == 0) check_order(snapshot);
  check_descent(snapshot);
  const RateErrors errors = measure_rate_errors(snapshot, snapshot.motion(), run_.scales);
  descent.offer(errors.descent, allowed_rate_error, "the gap between -dJ/dt and speed²" + when);
  if (run_.flow.weight_decay == 0) {
    dissipation.offer(errors.dissipation, allowed_rate_error, "the gap between E E[r K r] and speed²" + when);
  }
}

// A solver that chatters across the kinks never settles, and gains its tolerance in each unit of time 1/ω.
double PathChecks::allowed_drift(double time) const {
  constexpr double rounding = 1e-12;
  if (run_.keeps_balance) return rounding;
  const bool chatters = run_.is_sampled && !run_.lands_on_kinks;
  return rounding + run_.tolerance * (error_margin + (chatters ? run_.scales.rate() * time : 0));
}

// An error that a particle took on while it was large stays when it shrinks. So unless the solver keeps the
// balance, a departure is measured against the largest that the particle has been.
void PathChecks::check_balance(const Snapshot& snapshot) {
  const Particles &particles = snapshot.particles(), &start = problem_.start;
  const double fade = std::exp(-run_.flow.weight_decay * snapshot.time());
  const double allowed = allowed_drift(snapshot.time());
  double worst = 0, changed = 0;
  Index worst_particle = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    if (!is_living(particles, j)) continue;
    const double inner = inner_norm(particles, j), outer = std::abs(particles.outer()[j]);
    const double size = std::hypot(inner, outer);
    largest_sizes_[j] = std::max(largest_sizes_[j], size * size);
    const double unit = run_.keeps_balance ? size : std::sqrt(largest_sizes_[j]);
    const double lawful = excess(inner_norm(start, j), start.outer()[j]) * fade / unit;
    const double departure =
        std::abs((outer - inner) / unit * ((outer + inner) / unit) - lawful * std::abs(lawful));
    if (departure > worst) {
      worst = departure;
      worst_particle = j;
    }
    // A particle within the solver's error of 0 has no sign to speak of.
    const bool is_resolved = std::pow(outer / unit, 2) > allowed;
    if (is_resolved && is_balanced(start, j) && (particles.outer()[j] < 0) != (start.outer()[j] < 0))
      ++changed;
  }
  balance.offer(worst, allowed,
                fmt::format("the imbalance of particle {} at t = {:g}", worst_particle + 1, snapshot.time()));
  if (run_.balanced == 0) return;
  signs.offer(changed, 0, fmt::format("the number of changed signs at t = {:g}", snapshot.time()));
}

// J falls by ∫ speed² dt, which by Cauchy–Schwarz is at least distance² / time.
void PathChecks::check_descent(Snapshot& snapshot) {
  const Particles& particles = snapshot.particles();
  const double objective = snapshot.motion().loss + run_.flow.penalty(particles);
  if (earlier_ && snapshot.time() > earlier_->time) {
    earlier_->weights -= particles.weights();
    const double least_fall =
        second_moment(particles.with(earlier_->weights)) / (snapshot.time() - earlier_->time);
    const double rounding = 1e-14 * std::pow(gross_size(particles, run_.scales), 2);
    const double shortfall = objective - earlier_->objective + least_fall - rounding;
    // An error e in f, relative to the larger of y and r, moves J by up to e |r| + e².
    const double allowed = error_margin * run_.tolerance, residual = std::sqrt(2 * earlier_->objective);
    const double function = std::max(run_.scales.target, residual);
    descent.offer(std::max(shortfall, 0.0) / (function * (residual + allowed * function)), allowed,
                  fmt::format("the shortfall in the fall of J up to t = {:g}", snapshot.time()));
  }
  earlier_ = {snapshot.time(), objective, particles.weights()};
}

void PathChecks::check_order(Snapshot& snapshot) {
  const Kernels& kernels = snapshot.kernels();
  if (kernels.rkhs.size() == 0 || kernels.rkhs.trace() < least_square) return;
  const double squared_reach = snapshot.particles().inner().rowwise().squaredNorm().maxCoeff();
  // As for the balance, on which the order rests.
  const Particles& particles = snapshot.particles();
  const double shrinkage =
      run_.keeps_balance ? 1 : particles.mass().dot(largest_sizes_) / second_moment(particles);
  const double unit = kernels.tangent.trace() * shrinkage;
  const auto compare = [&](const Matrix& larger, const Matrix& smaller, const char* statement) {
    const double lowest = dense::eigenvalues((larger - smaller) / unit).minCoeff();
    order.offer(lowest >= 0 ? 0 : -lowest, allowed_drift(snapshot.time()),
                fmt::format("the breach of {} at t = {:g}", statement, snapshot.time()));
  };
  compare(kernels.tangent, kernels.inner, "K ⪰ K_inner");
  compare(kernels.inner, kernels.outer, "K_inner ⪰ K_outer");
  compare(kernels.outer, kernels.rkhs / squared_reach, "K_outer ⪰ H/D²");
}

}  // namespace rhoflow
