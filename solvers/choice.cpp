// What `method = "auto"` means. docs/solvers.md has the measurements behind it.
#include "solvers/exponential.hpp"
#include "solvers/solver.hpp"
#include "solvers/training/batches.hpp"

namespace rhoflow {
namespace {

// Still "auto" unless the kind of flow decides.
std::string method_for_flow(const Config& config, const Problem& problem) {
  if (config.has_fixed_step()) return "euler";
  if (exponential_is_cheap(problem)) return "exponential";
  if (!problem.flow.activation.is_relu()) return "dopri5+rkc";
  if (problem.train && !problem.flow.common_decay()) return "bosh3";
  return "auto";
}

}  // namespace

SolverSettings choose_solver(const Config& config, const Problem& problem) {
  SolverSettings settings{
      .method = config.solver.method,
      .tolerance = config.solver.tolerance,
      .step = config.solver.step.value_or(0),
      .stationary_tolerance = config.until_stationary() ? config.solver.stationary_tolerance : 0,
      .training = settle_training(config, problem)};
  if (settings.method == "auto") settings.method = method_for_flow(config, problem);
  if (settings.method != "auto") return settings;
  settings.method = problem.train ? "characteristics" : "dopri5+rkc";
  return settings;
}

}  // namespace rhoflow
