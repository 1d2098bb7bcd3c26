#pragma once

#include <memory>
#include <string>

#include "activation/of_run.hpp"
#include "loss/loss.hpp"
#include "rhoflow/problem.hpp"
#include "solvers/solver_settings.hpp"

namespace rhoflow {

/// Advances particles along a problem's flow. The problem must outlive it.
class Solver : public Stepper {
 public:
  virtual const Particles& particles() = 0;
  const Vector& state() override { return particles().weights(); }
};

/// Whether the velocity jumps, as it does where a row crosses a kink.
inline bool has_kinks(const Problem& problem) {
  return problem.train && (has_kinks_on_rows(problem.flow) || loss_function(problem.flow.loss).has_kink);
}

/// The method that takes the longest steps near rest, for a run that is made with these settings.
std::string long_step_method(const Problem& problem, const SolverSettings& settings);

/// A solver that starts from `particles` at `from.time`, and counts on from `from`.
std::unique_ptr<Solver> make_solver(const Problem& problem, const SolverSettings& settings,
                                    const Particles& particles, const Statistics& from = {});

}  // namespace rhoflow
