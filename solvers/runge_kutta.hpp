#pragma once

#include "solvers/adaptive_solver.hpp"

namespace rhoflow {

/// Dormand and Prince's 5(4) pair.
std::unique_ptr<AdaptiveSolver> make_dopri5(const Problem& problem, const SolverSettings& settings,
                                            const Particles& particles, const Tally& from);

/// Bogacki and Shampine's 3(2) pair.
std::unique_ptr<AdaptiveSolver> make_bosh3(const Problem& problem, const SolverSettings& settings,
                                           const Particles& particles, const Tally& from);

}  // namespace rhoflow
