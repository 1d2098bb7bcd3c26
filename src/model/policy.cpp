#include "model/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "config/method.hpp"
#include "config/option.hpp"
#include "model/batches.hpp"
#include "solvers/switching.hpp"

namespace rhoflow {
namespace {

// All the default tolerances that there are. The last is the key's own.
constexpr std::array default_tolerances{1e-2, 1e-3, 1e-4, 1e-5};
// The cost of one velocity in a small network. One wrong turn at a kink changes its f by much, and single
// precision would save it little.
constexpr double small_network = 3e6;

// The method.

bool follows_every_kink(const Config& config, const Model& model, const Forecast& forecast) {
  // A limit's bars do not cover the gates that K gets wrong where particles zigzag, which show with fewer
  // rows.
  constexpr Index fewest_rows_of_limit = 4000;
  if (config.limit.is_sought && model.data().train.value().size() < fewest_rows_of_limit) return true;
  if (!forecast.kinks_move || config.until_stationary()) return true;
  const double work = forecast.exact_work(config.solver.tolerance);
  // The companion and the frames make a run cost about three times its steps.
  if (3 * work * model.traits().velocity_cost < budget::trifling) return true;
  return work < forecast.explicit_work(tolerance_across_kinks(config.solver.tolerance), config.solver.until);
}

void choose_method(const Config& config, const Model& model, const Forecast& forecast,
                   SolverSettings& settings) {
  const bool has_kinks = model.traits().has_kinks, has_paths = has_kinks && forecast.has_exact_paths;
  if (config.has_fixed_step()) {
    settings.method = "euler";
  } else if (forecast.has_closed_form) {
    settings.method = "exponential";
  } else if (has_paths && follows_every_kink(config, model, forecast)) {
    settings.method = "characteristics";
  } else {
    settings.method = has_kinks ? "bosh3" : "dopri5";
    settings.switches = true;
    settings.hands_over = has_paths;
  }
}

// The precision.

// Rounding acts as noise in the residual. A mode that takes the time t to relax amplifies that by √(ρt), for
// the fastest rate ρ, which an offset or a lopsided column in the data makes large. That ρ is a bound, some
// ten times too high, and a frame may be off by ten tolerances.
bool tolerates_single(double tolerance, const Config& config, const Forecast& forecast) {
  const double amplified = std::sqrt(std::max(1.0, forecast.fastest_rate * config.solver.until));
  return tolerance >= default_tolerances.back() &&
         rounding_of(Precision::single) * forecast.cancellation * amplified <= 5 * tolerance;
}

Precision choose_precision(const Config& config, const Model& model, const Forecast& forecast,
                           const SolverSettings& settings) {
  const Config::Stepping& keys = config.solver;
  if (!forecast.has_single_precision || keys.device != "cpu" || !method_named(settings.method).is_general)
    return Precision::full;
  // A run that asked for single precision gives it up in a pass that is too tight for it.
  const bool is_asked =
      keys.precision == "single" && (config.has_fixed_step() || keys.tolerance >= least_single_tolerance);
  // A limit checks its steps on narrower runs, which would not show the rounding of the wide ones.
  const bool is_safe = keys.precision == "auto" && !config.has_fixed_step() && !config.limit.is_sought &&
                       model.traits().velocity_cost > small_network &&
                       tolerates_single(keys.tolerance, config, forecast);
  return is_asked || is_safe ? Precision::single : Precision::full;
}

// The check.

// The gap to a tighter companion is the run's error. Below a few roundings no step would pass.
Companion tighter(double tolerance) {
  return {.tolerance = std::max(tolerance, 20 * rounding_of(Precision::full))};
}

// A method that steps over kinks zigzags about them, and so can pass one that the flow only comes near. Any
// looser run passes it too, and agrees. The chance that a tighter one does is in proportion to its tolerance.
Companion strict_companion(double tolerance, bool steps_over_kinks) {
  // With longer steps than this allows, an error need not fall with the tolerance.
  constexpr double loosest = 1e-4;
  Companion companion = tighter(std::min((steps_over_kinks ? 0.1 : 0.2) * tolerance, loosest));
  // Over kinks a tenth of the tolerance can leave a third of the error, in the same direction.
  if (steps_over_kinks) companion.margin = 1.5;
  return companion;
}

// A tighter companion costs more than the run, so this one is looser, and the gap is mostly its own error.
// Were the gap divided by more than 3, an error of the run alone, as when a particle takes another branch,
// could pass at over 30 tolerances. The error of a method of high order follows its tolerance less closely.
Companion cheap_companion(double tolerance, bool has_kinks) {
  const double loosest_run = has_kinks ? 1e-2 : 1e-3;
  if (tolerance > loosest_run) return tighter(0.2 * std::min(tolerance, 1e-2));
  return has_kinks ? Companion{.tolerance = 6 * tolerance, .gap_per_error = 3, .few_steps = 1}
                   : Companion{.tolerance = 8 * tolerance, .gap_per_error = 2};
}

// A large network takes many wrong turns, each slight, whose sum follows the tolerance.
double strict_work(double velocity_cost, bool steps_over_kinks) {
  // With fewer evaluations, a strict companion would not get past the first frames.
  constexpr double least_useful = 300;
  const bool is_vigilant = steps_over_kinks && velocity_cost <= small_network;
  const double work = (is_vigilant ? budget::of_vigilance : budget::trifling) / velocity_cost;
  return work >= least_useful ? work : 0;
}

// The tolerance.

double forecast_cost(Config config, double tolerance, const Model& model, const Forecast& forecast) {
  // Rest usually comes by about this time, in units of 1/ω.
  constexpr double time_to_rest = 1e4;
  const Traits& traits = model.traits();
  config.solver.tolerance = tolerance;
  const Method& method = method_named(plan_solver(config, model).solver.method);
  if (method.is_closed_form) return 0;
  const double until = config.until_stationary() ? time_to_rest / traits.scales.rate() : config.solver.until;
  return traits.velocity_cost *
         (method.lands_on_kinks
              ? forecast.exact_work(tolerance)
              : forecast.explicit_work(traits.has_kinks ? tolerance_across_kinks(tolerance) : tolerance,
                                       until));
}

// Where no method lands on the kinks, each digit costs ten times the steps, and no forecast is close.
double tolerance_by_size(const Traits& traits) {
  constexpr double dear_with_kinks = 2e7, dear = 3e9;
  if (!traits.has_kinks && traits.velocity_cost <= dear) return default_tolerances.back();
  return traits.velocity_cost <= dear_with_kinks ? 1e-4 : 1e-3;
}

double forecast_tolerance(const Config& config, const Model& model) {
  double tolerance = default_tolerances.back();
  if (config.has_fixed_step()) return tolerance;
  const Forecast forecast = model.forecast();
  const bool must_step_over_kinks =
      model.traits().has_kinks && forecast.kinks_move && !forecast.has_exact_paths;
  if (!forecast.explicit_work || must_step_over_kinks) tolerance = tolerance_by_size(model.traits());
  if (!forecast.explicit_work) return tolerance;
  const auto cost = [&](double at) { return forecast_cost(config, at, model, forecast); };
  if (cost(tolerance) < budget::excessive) return tolerance;
  // Digits that cost little more than none are kept.
  const double allowed = std::max(budget::comfortable, 1.5 * cost(default_tolerances.front()));
  while (tolerance < default_tolerances.front() && cost(tolerance) > allowed)
    tolerance = *std::prev(std::ranges::find(default_tolerances, tolerance));
  return tolerance;
}

// The sizes do not tell how long a flow will slide along its kinks, which sets the cost. So this tries it.
bool is_cheap(const Config& config, const Model& model) {
  constexpr double least_work_of_run = 20;
  const double allowed = 0.6 * budget::trifling / model.traits().velocity_cost;
  if (allowed < least_work_of_run || config.until_stationary()) return false;
  try {
    const auto solver = model.make_solver(plan_solver(config, model).solver, model.start());
    while (solver->statistics().time < config.solver.until && solver->statistics().work <= allowed)
      solver->attempt(config.solver.until);
    return solver->statistics().work <= allowed;
  } catch (const SolverFailure&) {
    return false;
  }
}

}  // namespace

SolverPlan plan_solver(const Config& config, const Model& model) {
  const Traits& traits = model.traits();
  const Forecast forecast = model.forecast();
  SolverPlan plan{solver_settings(config, model.data())};
  SolverSettings& solver = plan.solver;
  if (method_named(solver.method).is_automatic) choose_method(config, model, forecast, solver);
  solver.precision = choose_precision(config, model, forecast, solver);
  plan.steps_over_kinks = traits.has_kinks && method_named(solver.method).is_general && !solver.hands_over;

  plan.strict = strict_companion(solver.tolerance, plan.steps_over_kinks);
  plan.cheap = cheap_companion(solver.tolerance, traits.has_kinks);
  if (plan.strict != plan.cheap) plan.strict_work = strict_work(traits.velocity_cost, plan.steps_over_kinks);
  // Its weights are rounded otherwise than the run's, so the gap shows that rounding. Its rows are rounded
  // alike, so where that might matter it is in double.
  if (tolerates_single(std::min(solver.tolerance, plan.cheap.tolerance), config, forecast))
    plan.cheap.precision = solver.precision;
  return plan;
}

void settle_tolerance(Config& config, const Model& model, const Notes& notes) {
  if (is_given(config, "solver.tolerance")) return;
  double& tolerance = config.solver.tolerance;
  tolerance = forecast_tolerance(config, model);
  for (const double tighter : default_tolerances) {
    if (tighter >= tolerance) continue;
    if (!is_cheap(config, model)) break;
    tolerance = tighter;
  }
  if (tolerance <= default_tolerances.back() || !notes) return;
  notes(
      fmt::format("for this problem the usual tolerance of {:g} would take too long, so the run uses {:g}; "
                  "set solver.tolerance to choose another",
                  default_tolerances.back(), tolerance));
}

bool may_be_default_tolerance(double tolerance, const Config& config, const Model& model) {
  return std::ranges::count(default_tolerances, tolerance) > 0 &&
         tolerance <= forecast_tolerance(config, model);
}

}  // namespace rhoflow
