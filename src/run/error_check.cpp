#include "run/error_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/fresh_points.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// The cheap companion counts as failed once its steps exceed `most_steps_per_step` times the run's, plus
// `fewest_steps_allowed`. Higher limits save more slow companions, and waste longer on one that is stuck.
constexpr Index most_steps_per_step = 50, fewest_steps_allowed = 10'000;

// The fresh points and training rows on which f is compared. More cost more per frame; these give the rms to
// about 10%.
constexpr Index compared_points = 256, compared_rows = 512;

constexpr double rounding = rounding_of(Precision::full);
// Where the flow amplifies rounding errors, two runs that round alike can agree and both be wrong. So after
// each step the companion's weights get relative noise of size min(most_noise, noise_per_tolerance ×
// tolerance). It must be well above rounding to expose this, and far below the tolerance not to inflate the
// measured error.
constexpr double most_noise = 250 * rounding, noise_per_tolerance = 1e-4;

// Scaling all the weights equally changes every later rounding error, but keeps the start's symmetries and
// balance.
Vector nudged(const Vector& start) {
  return start * (1 + 8 * rounding);
}

}  // namespace

ErrorCheck::ErrorCheck(const Model& model, const SolverPlan& plan)
    : model_(model),
      plan_(plan),
      is_strict_(plan.strict_work > 0),
      norm_(model, fresh_points(model.data(), compared_points), compared_rows),
      noise_(std::min(most_noise, noise_per_tolerance * plan.solver.tolerance)) {}

void ErrorCheck::start_companion() {
  SolverSettings settings = plan_.solver;
  settings.tolerance = scheme().tolerance;
  settings.precision = scheme().precision;
  settings.looseness *= settings.tolerance / plan_.solver.tolerance;
  companion_ = model_.make_solver(settings, nudged(model_.start()));
  pattern_ = model_.noise_pattern();
}

void ErrorCheck::give_up_strict() {
  strict_work_ = work();
  strict_frames_ = std::exchange(frames_, 0);
  companion_.reset();
  last_ = {};
  coarse_steps_ = 0;
  is_strict_ = is_lost_ = false;
}

// Whether the companion steps past frames and interpolates. A strict one ends a step on each frame, so that
// the gap includes the run's interpolation error.
bool ErrorCheck::passes_frames() const {
  return !is_strict_ && std::isfinite(plan_.solver.until) && companion_ && companion_->has_dense_output();
}

// If the run's steps are limited by the frame spacing and not by its tolerance, the companion would take the
// same steps and show no error. It is then forced to take 1.5 times as many.
bool ErrorCheck::shortens_steps(const Frame& next) const {
  return !passes_frames() && next.steps - last_.steps <= scheme().few_steps;
}

Index ErrorCheck::coarse_steps(const Frame& next) const {
  return coarse_steps_ + (shortens_steps(next) ? 0 : next.steps - last_.steps);
}

void ErrorCheck::step_towards(const Frame& next) {
  if (!companion_) start_companion();
  const double now = companion_time();
  double limit = passes_frames() ? plan_.solver.until : next.time;
  const Index steps = next.steps - last_.steps, parts = shortens_steps(next) ? steps + (steps + 1) / 2 : 1;
  for (Index part = parts - 1; part > 0; --part) {
    const double share = static_cast<double>(part) / static_cast<double>(parts);
    const double time = last_.time + share * (next.time - last_.time);
    if (time > now) limit = time;
  }
  try {
    if (companion_->attempt(limit)) {
      companion_->shake(pattern_,
                        noise_ * Random(0, Purpose::companion, companion_->statistics().steps).normal());
    }
    is_lost_ = is_strict_
                   ? work() > plan_.strict_work
                   : companion_->statistics().steps > most_steps_per_step * next.steps + fewest_steps_allowed;
  } catch (const SolverFailure&) {
    is_lost_ = true;
  }
  if (is_lost_ && is_strict_) give_up_strict();
}

double ErrorCheck::error_at(const Frame& next, const Vector& weights) {
  if (is_lost_) return HUGE_VAL;
  const double gap = norm_.relative_distance(
      norm_.values(weights),
      companion_ ? norm_.values(companion_->state_at(next.time)) : norm_.values(nudged(model_.start())));
  // A looser companion's gap is `gap_per_error` times the run's error, but where it was forced to take
  // shorter steps the gap is about that error itself. Weight the two cases by their share of the steps.
  const double coarse_share =
      static_cast<double>(coarse_steps(next)) / static_cast<double>(std::max<Index>(next.steps, 1));
  return scheme().margin * gap / (1 + (scheme().gap_per_error - 1) * coarse_share);
}

void ErrorCheck::pass(const Frame& next) {
  coarse_steps_ = coarse_steps(next);
  last_ = next;
  ++frames_;
}

void ErrorCheck::serialise(Archive& archive) {
  archive("is_strict", is_strict_);
  archive("strict_frames", strict_frames_);
  archive("strict_work", strict_work_);
  bool has_started = companion_ != nullptr;
  archive("has_started", has_started);
  if (has_started && !companion_) start_companion();
  if (has_started) archive.within("companion", *companion_);
  archive("last_time", last_.time);
  archive("last_steps", last_.steps);
  archive("frames", frames_);
  archive("coarse_steps", coarse_steps_);
  archive("is_lost", is_lost_);
}

}  // namespace rhoflow
