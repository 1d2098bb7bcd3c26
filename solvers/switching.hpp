#pragma once

#include "solvers/solver.hpp"

namespace rhoflow {

/// "dopri5+rkc": dopri5 until stability, not accuracy, limits its step; then rkc for as long as that needs
/// fewer evaluations. Both moves follow from counts, never from timings.
std::unique_ptr<Solver> make_switching(const Problem& problem, const SolverSettings& settings,
                                       const Particles& particles, const Tally& from);

}  // namespace rhoflow
