#pragma once

#include <memory>

#include "solvers/solver_settings.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

/// The general method that `settings` names, from `state` at `from.time`. The system must outlive it.
std::unique_ptr<Stepper> make_stepper(AnySystem& system, const SolverSettings& settings, const Vector& state,
                                      const Statistics& from);

}  // namespace rhoflow
