#pragma once

#include "solvers/solver.hpp"

namespace rhoflow {

/// Dormand and Prince's 5(4) pair.
std::unique_ptr<Solver> make_dopri5(const Problem& problem, const SolverSettings& settings,
                                    const Particles& particles, const Tally& from);

/// Bogacki and Shampine's 3(2) pair.
std::unique_ptr<Solver> make_bosh3(const Problem& problem, const SolverSettings& settings,
                                   const Particles& particles, const Tally& from);

}  // namespace rhoflow
