#include "run/default_tolerance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rhoflow/run_file.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// All the defaults that there are. The last is the key's own.
constexpr std::array defaults{1e-2, 1e-3, 1e-4, 1e-5};

// Code that sets the key to its usual default cannot be told from code that leaves it alone.
bool leaves_tolerance_to_us(const Config& config) {
  return !config.origins.contains("solver.tolerance") && config.solver.tolerance == defaults.back();
}

// The sizes do not tell how long a flow will slide along its kinks, which sets the cost. So this tries it.
bool is_cheap(const Config& config, const Model& model) {
  // In multiplications: about a thirtieth of a second.
  constexpr double cheap_cost = 3e9, least_work_of_run = 20;
  const double allowed = cheap_cost / model.traits().velocity_cost;
  if (allowed < least_work_of_run || config.until_stationary()) return false;
  try {
    const auto solver = model.make_solver(model.choose_solver(config), model.start());
    while (solver->statistics().time < config.solver.until && solver->statistics().work <= allowed)
      solver->attempt(config.solver.until);
    return solver->statistics().work <= allowed;
  } catch (const SolverFailure&) {
    return false;
  }
}

}  // namespace

void settle_tolerance(Config& config, const Model& model, const Monitor& monitor) {
  if (!leaves_tolerance_to_us(config)) return;
  const CancelScope scope(monitor.stop);
  double& tolerance = config.solver.tolerance;
  tolerance = model.default_tolerance(config);
  for (const double tighter : defaults) {
    if (tighter >= tolerance) continue;
    if (!is_cheap(config, model)) break;
    tolerance = tighter;
  }
  if (tolerance <= defaults.back() || !monitor.note) return;
  monitor.note(
      fmt::format("for this problem the usual tolerance of {:g} would take too long, so the run uses {:g}; "
                  "set solver.tolerance to choose another",
                  defaults.back(), tolerance));
}

// An earlier version may have begun the run, and made no trial.
void keep_default_tolerance(Config& config, const RunFile& earlier, const Communicator& ranks) {
  const double stored = earlier.config().solver.tolerance;
  if (!leaves_tolerance_to_us(config) || stored == config.solver.tolerance) return;
  if (std::ranges::count(defaults, stored) > 0 &&
      stored <= load_model(earlier, ranks)->default_tolerance(config))
    config.solver.tolerance = stored;
}

}  // namespace rhoflow
