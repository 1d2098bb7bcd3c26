#pragma once

#include "solvers/solver.hpp"

namespace rhoflow {

/// Gradient descent, on the multiples of `settings.step`. A frame between two of them splits that step.
std::unique_ptr<Solver> make_euler(const Problem& problem, const SolverSettings& settings,
                                   const Particles& particles, const Tally& from);

}  // namespace rhoflow
