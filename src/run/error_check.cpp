#include "run/error_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "config/method.hpp"
#include "data/fresh_points.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// A companion that needs this many times the run's steps is not going to arrive.
constexpr Index most_steps_per_step = 50, fewest_steps_allowed = 10'000;

// With fewer evaluations than this, a strict companion would not get past the first frames.
constexpr double least_useful_work = 300;

// A root mean square over this many is good to about a tenth.
constexpr Index compared_points = 256;

constexpr double rounding = std::numeric_limits<double>::epsilon();
// Where rounding decides, two runs can agree with each other and be wrong alike. So each step of the
// companion gets relative noise that is well above rounding, and far below the tolerance.
constexpr double most_noise = 250 * rounding, noise_per_tolerance = 1e-4;

// Every weight alike, which keeps a start's symmetries and its balance, and changes each later rounding.
Vector nudged(const Vector& start) {
  return start * (1 + 8 * rounding);
}

// The gap to a tighter companion is the run's error. Below a few roundings no step would pass.
ErrorCheck::Scheme tighter(double tolerance) {
  return {.tolerance = std::max(tolerance, 20 * rounding), .gap_per_error = 1, .few_steps = 3};
}

// A method that steps over kinks zigzags about them, and so can pass one that the flow only comes near. Any
// looser run passes it too, and agrees. The chance that a tighter one does is in proportion to its tolerance.
ErrorCheck::Scheme strict_scheme(double tolerance, bool steps_over_kinks) {
  // With longer steps than this allows, an error need not fall with the tolerance.
  constexpr double loosest = 1e-4;
  ErrorCheck::Scheme scheme = tighter(std::min((steps_over_kinks ? 0.1 : 0.2) * tolerance, loosest));
  // Over kinks a tenth of the tolerance can leave a third of the error, in the same direction.
  if (steps_over_kinks) scheme.margin = 1.5;
  return scheme;
}

ErrorCheck::Scheme cheap_scheme(double tolerance, bool has_kinks) {
  constexpr double loosest_run = 1e-2;
  // A method of high order gains a digit cheaply, and its error can fall or rise by chance at a looser
  // tolerance.
  if (!has_kinks || tolerance > loosest_run) return tighter(0.2 * std::min(tolerance, loosest_run));
  // Across kinks a tighter run is several times as dear. So the companion is looser, and the gap is mostly
  // its own error. Were the gap divided by more than 3, an error of the run alone, as when a particle takes
  // another branch, could pass at over 30 tolerances.
  return {.tolerance = 6 * tolerance, .gap_per_error = 3, .few_steps = 1};
}

// In a small network one wrong turn at a kink changes f by much, so a strict companion is worth some seconds.
// In a large one there are many such turns, each slight, whose sum follows the tolerance.
double most_strict_work(double velocity_cost, bool steps_over_kinks) {
  // In multiplications: for one velocity, then about three seconds, and a twentieth of one.
  constexpr double small_network = 3e6, worthwhile_cost = 3e11, trifling_cost = 5e9;
  return (steps_over_kinks && velocity_cost <= small_network ? worthwhile_cost : trifling_cost) /
         velocity_cost;
}

}  // namespace

bool steps_over_kinks(const Model& model, const SolverSettings& settings) {
  // A general stepper sees only the velocity.
  return model.traits().has_kinks && method_named(settings.method).step != nullptr;
}

ErrorCheck::ErrorCheck(const Model& model, const SolverSettings& settings)
    : model_(model),
      settings_(settings),
      strict_(strict_scheme(settings.tolerance, steps_over_kinks(model, settings))),
      cheap_(cheap_scheme(settings.tolerance, model.traits().has_kinks)),
      most_strict_work_(most_strict_work(model.traits().velocity_cost, steps_over_kinks(model, settings))),
      is_strict_(strict_ != cheap_ && most_strict_work_ >= least_useful_work),
      norm_(model, fresh_points(model.data(), compared_points)),
      noise_(std::min(most_noise, noise_per_tolerance * settings.tolerance)) {}

void ErrorCheck::start_companion() {
  SolverSettings settings = settings_;
  settings.tolerance = scheme().tolerance;
  settings.settling_slack *= settings.tolerance / settings_.tolerance;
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

// Where the frames set the steps, another tolerance would give the very same ones and show no error.
bool ErrorCheck::shortens_steps(const Frame& next) const {
  return next.steps - last_.steps <= scheme().few_steps;
}

Index ErrorCheck::coarse_steps(const Frame& next) const {
  return coarse_steps_ + (shortens_steps(next) ? 0 : next.steps - last_.steps);
}

void ErrorCheck::step_towards(const Frame& next) {
  if (!companion_) start_companion();
  const double now = companion_time();
  double limit = next.time;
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
                   ? work() > most_strict_work_
                   : companion_->statistics().steps > most_steps_per_step * next.steps + fewest_steps_allowed;
  } catch (const SolverFailure&) {
    is_lost_ = true;
  }
  if (is_lost_ && is_strict_) give_up_strict();
}

double ErrorCheck::error_at(const Frame& next, const Vector& weights) {
  if (is_lost_) return HUGE_VAL;
  const double gap =
      norm_.relative_distance(norm_.values(weights), companion_ ? norm_.values(companion_->state())
                                                                : norm_.values(nudged(model_.start())));
  // On shortened steps the gap is the run's own error.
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
