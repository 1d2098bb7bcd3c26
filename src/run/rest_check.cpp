#include "run/rest_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/method.hpp"
#include "data/conditioning.hpp"
#include "data/fresh_points.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The rms change of f that counts as motion, over the target's standard deviation. It is a fifth of the 1e-4
// that "stationary" promises, since f may change more at other points than at those compared.
constexpr double allowed_move = 2e-5;
// The fresh points at which f is compared. The last motion is often confined to a small region, which fewer
// would miss; more make each step of the lookahead costlier.
constexpr Index watched_points = 1024;
// The lookahead need only detect motion, so its tolerance is loose and its steps long.
constexpr double lookahead_tolerance = 1e-4;

// The horizon, in units of 1/ρ for the stiffest rate ρ. Over a time 1e15/ρ, the rounding error of the
// velocity adds up to the size of the weights. The closed form works from singular values, which resolve
// rates down to the square of the rounding unit.
constexpr double resolved_by_steps = 1e15, resolved_by_closed_form = 1e32;
// Reaching this fraction of the horizon is enough for a verdict. Beyond it rounding may stop the steps from
// growing, so a higher fraction leaves more runs undecided, and a lower one misses more slow modes.
constexpr double sufficient_share = 1e-3;
// A mode counts as seen to relax if the lookahead covers this many of its time scales. Fewer could cut its
// decay short; more declare a wider range of slow modes unresolved.
constexpr double relaxations = 100;
// The lookahead must also reach this multiple of the run's own time, to see modes as slow as the run was
// long.
constexpr double least_time_factor = 10;
// While its steps keep growing, it goes on to at least this multiple of the required time.
constexpr double wanted_surplus = 10;
// A run that is still no candidate at this multiple of the horizon is given up as undecided.
constexpr double give_up_share = 100;
// After a lookahead that saw motion, the run's time must grow by this factor before the next. A smaller
// factor starts more lookaheads, and a larger one overshoots the time of rest by more.
constexpr double wait_between_lookaheads = 1.5;
// Limits on the attempted steps per doubling of time, which are a few if the steps grow geometrically. The
// first stops a lookahead that has already gone far enough. The second gives up on a verdict, so it is
// generous.
constexpr Index surplus_attempts = 20, stalled_attempts = 3000;
// Without an implicit method, a step's cost grows with its length. The lookahead then gives up after this
// multiple of the run's own work, or after this many multiplications (about a minute) if that is more.
constexpr double most_work_per_run = 10, least_budget = 3e12;

double deviation(const Vector& values) {
  return std::sqrt((values.array() - values.mean()).square().mean());
}

}  // namespace

Index RestCheck::DoublingCount::count(double time) {
  if (time > 2 * since) *this = {time, 0};
  return ++attempts;
}

RestCheck::RestCheck(const Model& model, const SolverSettings& settings)
    : model_(model),
      criteria_(model.rest_criteria()),
      scales_(model.traits().scales),
      lookahead_settings_{.method = criteria_->long_step_method(settings)},
      resolved_time_(method_named(lookahead_settings_.method).is_closed_form ? resolved_by_closed_form
                                                                             : resolved_by_steps),
      threshold_(settings.stationary_tolerance),
      norm_(model, far_fresh_points(model.data(), watched_points)) {}

double RestCheck::horizon(const Vector& weights) const {
  const double rate = criteria_->stiffest_rate(weights);
  return resolved_time_ / (rate > 0 ? rate : scales_.rate());
}

// The target's standard deviation, or its rms if it is constant.
double RestCheck::spread(const Statistics& run) const {
  if (!model_.data().has_inputs())
    return std::max(deviation(at_candidate_.on_fresh_points), least_size_of_function(model_));
  const double spread = model_.data().train
                            ? deviation(model_.data().train->targets)
                            : std::hypot(deviation(at_candidate_.on_fresh_points), std::sqrt(2 * run.loss));
  return spread > 1e-12 * scales_.target ? spread : scales_.target;
}

void RestCheck::look(Stepper& run) {
  lookahead_ ? step_lookahead(run) : test(run);
}

void RestCheck::test(Stepper& run) {
  const Statistics& statistics = run.statistics();
  const Vector& weights = run.state();
  const bool is_candidate = statistics.time >= moves_until_ &&
                            statistics.speed <= 10 * (threshold_ * scales_.speed()) &&
                            criteria_->stillness(weights, threshold_).holds;
  const double share = statistics.time / horizon(weights);
  if (is_candidate) {
    at_candidate_ = norm_.values(weights);
    spread_ = spread(statistics);
    start_lookahead(weights, statistics);
  }
  const bool is_stalled = run_doubling_.count(statistics.time) > stalled_attempts && share > sufficient_share;
  if (!is_candidate && (is_stalled || share > give_up_share)) verdict_ = Verdict::undecided;
  seen_steps_ = statistics.steps;
}

void RestCheck::start_lookahead(const Vector& weights, const Statistics& from) {
  // A solver's tolerance is relative to the target's rms, and `allowed_move` to its standard deviation.
  lookahead_settings_.tolerance = std::max(lookahead_tolerance * spread_ / scales_.target, 1e-10);
  lookahead_ = model_.make_solver(lookahead_settings_, weights, {.time = from.time, .step = from.step});
  lookahead_doubling_ = {};
}

void RestCheck::step_lookahead(Stepper& run) {
  const double before = lookahead_->statistics().work, horizon = this->horizon(run.state());
  // The bound on ρ can be far too high, as when a smooth σ has saturated, and the horizon then too early. So
  // the lookahead must also cover the time scale 1/κ of weight decay.
  const double decay = criteria_->slowest_decay();
  const double least =
      std::max(least_time_factor * run.statistics().time, decay > 0 ? relaxations / decay : 0);
  const std::optional<double> foresight = criteria_->foresight();
  const double enough = std::max(foresight.value_or(sufficient_share * horizon), least);
  const double earlier = lookahead_->statistics().time, end = std::max(horizon, wanted_surplus * enough);
  bool has_stepped = false, has_failed = false;
  try {
    has_stepped = lookahead_->attempt(foresight && earlier < enough ? enough : end);
  } catch (const SolverFailure&) {
    has_failed = true;
  }
  // The step cannot be undone, so the test of its result must not be cancelled.
  const CancelScope uncancelled(nullptr);
  const double time = lookahead_->statistics().time;
  work_ += lookahead_->statistics().work - before;
  const double move =
      has_stepped ? FunctionNorm::distance(at_candidate_, norm_.values(lookahead_->state())) : 0;
  const bool has_moved = move > allowed_move * spread_;
  // A late change that rounding alone can explain is not motion.
  if (has_moved && earlier >= least && move <= criteria_->rounding_drift() * time) {
    lookahead_.reset();
    still_until_ = earlier;
    verdict_ = Verdict::at_rest;
    return;
  }
  const bool has_seen_enough = time >= enough && !criteria_->is_drifting(run.state(), lookahead_->state(),
                                                                         time - run.statistics().time);
  const bool is_stalled =
      has_failed ||
      lookahead_doubling_.count(time) > (has_seen_enough ? surplus_attempts : stalled_attempts) ||
      lookahead_->statistics().work >
          std::max(most_work_per_run * run.statistics().work, least_budget / model_.traits().velocity_cost);
  if (!has_moved && !is_stalled && time < end && !(foresight && has_seen_enough)) return;

  lookahead_.reset();
  if (has_moved) {
    moves_until_ = std::max(time, wait_between_lookaheads * run.statistics().time);
    return;
  }
  still_until_ = time;
  verdict_ = has_seen_enough && !hidden_motion_of(run) ? Verdict::at_rest : Verdict::undecided;
}

std::optional<std::string> RestCheck::hidden_motion_of(Stepper& run) const {
  return criteria_->hidden_motion(run.state(), relaxations / resolved_time_);
}

std::string RestCheck::remedy() const {
  constexpr double badly_scaled = 1e-5;
  if (model_.data().train && least_share_of_rates(model_.data().train->inputs) < badly_scaled)
    return "set data.standardize = true";
  if (!method_named(lookahead_settings_.method).has_unbounded_steps)
    return "use fewer particles or rows, or a larger start if it is tiny";
  return "raise flow.weight_decay";
}

std::string RestCheck::reason(Stepper& run) {
  const double time = run.statistics().time;
  if (verdict_ == Verdict::at_rest) {
    return fmt::format("at rest at t = {:.6g}: {}, and f stays put until t = {:.1g}", time,
                       criteria_->stillness(run.state(), threshold_).figures, still_until_);
  }
  const std::string cause = hidden_motion_of(run).value_or(
      (still_until_ > 0
           ? fmt::format("f stays put until t = {:.2g}, but the solver's steps stop growing there, so later "
                         "motion cannot be ruled out; ",
                         still_until_)
           : "the particles are still moving at the latest time that double precision can resolve; ") +
      remedy());
  return fmt::format("rest cannot be decided at t = {:.3g}: {}, or give solver.until a time", time, cause);
}

void RestCheck::serialise(Archive& archive) {
  bool is_looking_ahead = lookahead_ != nullptr;
  archive("is_scouting", is_looking_ahead);
  archive("spread", spread_);
  if (is_looking_ahead && archive.restoring()) start_lookahead(model_.start(), {});
  if (is_looking_ahead) archive.within("scout", *lookahead_);
  archive("verdict", verdict_);
  archive("seen_steps", seen_steps_);
  archive("moves_until", moves_until_);
  archive("on_rows", at_candidate_.on_rows);
  archive("on_fresh_points", at_candidate_.on_fresh_points);
  archive("still_until", still_until_);
  archive("run_since", run_doubling_.since);
  archive("run_attempts", run_doubling_.attempts);
  archive("scout_since", lookahead_doubling_.since);
  archive("scout_attempts", lookahead_doubling_.attempts);
  archive("work", work_);
}

}  // namespace rhoflow
