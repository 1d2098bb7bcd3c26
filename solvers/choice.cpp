// What `method = "auto"` means. docs/solvers.md has the measurements behind it.
#include "solvers/solver.hpp"

namespace rhoflow {

SolverSettings choose_solver(const Config& config, const Problem& problem) {
  SolverSettings settings{
      .method = config.solver.method,
      .tolerance = config.solver.tolerance,
      .step = config.solver.step.value_or(0),
      .stationary_tolerance = config.until_stationary() ? config.solver.stationary_tolerance : 0};
  if (settings.method != "auto") return settings;
  settings.method = problem.train ? "characteristics" : "dopri5+rkc";
  return settings;
}

}  // namespace rhoflow
