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

// Of the target's spread: a fifth of what "stationary" promises, since other points may move more than ours.
constexpr double allowed_move = 2e-5;
// The last motion is often confined to a corner of the space.
constexpr Index watched_points = 1024;
constexpr double scout_tolerance = 1e-4;

// In units of 1/ρ, for the stiffest rate ρ. The rounding of a velocity, over a step of 1e15, is as large as
// the weights; the closed form works on singular values, which resolve the square of that.
constexpr double resolved_by_steps = 1e15, resolved_by_closed_form = 1e32;
// From this share of the horizon on, rounding may hold the steps back. A scout that gets no further has seen
// what can be seen.
constexpr double nearly_there = 1e-3;
// A mode must last this many of its own time scales within the horizon to be seen whole.
constexpr double relaxations = 100;
// Scouting over less than this factor in time shows little.
constexpr double least_lookahead = 10;
// It goes this much further than is enough, while that is cheap.
constexpr double wanted_surplus = 10;
// A run that is this far past its horizon, and no candidate, will not become one.
constexpr double hopeless_share = 100;
// As a factor in time, so that a slow approach to rest is not scouted at every step.
constexpr double wait_between_scouts = 1.5;
// Steps that grow geometrically double the time in a few attempts. Beyond these, something holds them back.
constexpr Index brisk_attempts = 20, stalled_attempts = 3000;
// Without an implicit method the cost of a step grows with its length. A scout gives up after this many times
// the run's own work, or a minute or so of multiplications if that is more.
constexpr double most_work_per_run = 10, bearable_cost = 3e12;

double deviation(const Vector& values) {
  return std::sqrt((values.array() - values.mean()).square().mean());
}

}  // namespace

Index RestCheck::Pace::count(double time) {
  if (time > 2 * since) *this = {time, 0};
  return ++attempts;
}

RestCheck::RestCheck(const Model& model, const SolverSettings& settings)
    : model_(model),
      criteria_(model.rest_criteria()),
      scales_(model.traits().scales),
      scout_settings_{.method = criteria_->long_step_method(settings)},
      resolved_time_(method_named(scout_settings_.method).is_closed_form ? resolved_by_closed_form
                                                                         : resolved_by_steps),
      threshold_(settings.stationary_tolerance),
      norm_(model, far_fresh_points(model.data(), watched_points)) {}

double RestCheck::horizon(const Vector& weights) const {
  const double rate = criteria_->stiffest_rate(weights);
  return resolved_time_ / (rate > 0 ? rate : scales_.rate());
}

// A constant target has no spread, and its size stands in.
double RestCheck::spread(const Statistics& run) const {
  if (!model_.data().has_inputs())
    return std::max(deviation(at_candidate_.on_fresh_points), least_size_of_function(model_));
  const double spread = model_.data().train
                            ? deviation(model_.data().train->targets)
                            : std::hypot(deviation(at_candidate_.on_fresh_points), std::sqrt(2 * run.loss));
  return spread > 1e-12 * scales_.target ? spread : scales_.target;
}

void RestCheck::look(Stepper& run) {
  scout_ ? follow_scout(run) : test(run);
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
    send_scout(weights, statistics);
  }
  const bool is_stalled = run_pace_.count(statistics.time) > stalled_attempts && share > nearly_there;
  if (!is_candidate && (is_stalled || share > hopeless_share)) verdict_ = Verdict::undecided;
  seen_steps_ = statistics.steps;
}

void RestCheck::send_scout(const Vector& weights, const Statistics& from) {
  // The tolerance is relative to the target's size, and the verdict to its spread.
  scout_settings_.tolerance = std::max(scout_tolerance * spread_ / scales_.target, 1e-10);
  scout_ = model_.make_solver(scout_settings_, weights, {.time = from.time, .step = from.step});
  scout_pace_ = {};
}

void RestCheck::follow_scout(Stepper& run) {
  const double before = scout_->statistics().work, horizon = this->horizon(run.state());
  // The bound on ρ can be far too high, as when a smooth σ has saturated. Weight decay acts all the same.
  const double decay = criteria_->slowest_decay();
  const double least = std::max(least_lookahead * run.statistics().time, decay > 0 ? relaxations / decay : 0);
  const std::optional<double> foresight = criteria_->foresight();
  const double enough = std::max(foresight.value_or(nearly_there * horizon), least);
  const double end = foresight ? enough : std::max(horizon, wanted_surplus * enough);
  const double earlier = scout_->statistics().time;
  bool has_stepped = false, has_failed = false;
  try {
    has_stepped = scout_->attempt(end);
  } catch (const SolverFailure&) {
    has_failed = true;
  }
  // The step cannot be undone, so neither may the look at it.
  const CancelScope uncancelled(nullptr);
  const double time = scout_->statistics().time;
  work_ += scout_->statistics().work - before;
  const double move = has_stepped ? FunctionNorm::distance(at_candidate_, norm_.values(scout_->state())) : 0;
  const bool has_moved = move > allowed_move * spread_;
  if (has_moved && earlier >= least && move <= criteria_->rounding_drift() * time) {
    scout_.reset();
    scouted_ = run.state();
    still_until_ = earlier;
    verdict_ = Verdict::at_rest;
    return;
  }
  const bool has_seen_enough = time >= enough;
  const bool is_stalled = has_failed ||
                          scout_pace_.count(time) > (has_seen_enough ? brisk_attempts : stalled_attempts) ||
                          scout_->statistics().work > std::max(most_work_per_run * run.statistics().work,
                                                               bearable_cost / model_.traits().velocity_cost);
  if (!has_moved && !is_stalled && time < end) return;

  if (!has_moved) scouted_ = scout_->state();
  scout_.reset();
  if (has_moved) {
    moves_until_ = std::max(time, wait_between_scouts * run.statistics().time);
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
  if (!method_named(scout_settings_.method).has_unbounded_steps) return "use fewer particles or rows";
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
  bool is_scouting = scout_ != nullptr;
  archive("is_scouting", is_scouting);
  archive("spread", spread_);
  if (is_scouting && archive.restoring()) send_scout(model_.start(), {});
  if (is_scouting) archive.within("scout", *scout_);
  archive("verdict", verdict_);
  archive("seen_steps", seen_steps_);
  archive("moves_until", moves_until_);
  archive("on_rows", at_candidate_.on_rows);
  archive("on_fresh_points", at_candidate_.on_fresh_points);
  archive("still_until", still_until_);
  archive("run_since", run_pace_.since);
  archive("run_attempts", run_pace_.attempts);
  archive("scout_since", scout_pace_.since);
  archive("scout_attempts", scout_pace_.attempts);
  archive("work", work_);
}

}  // namespace rhoflow
