#pragma once

#include "solvers/adaptive_solver.hpp"

namespace rhoflow {

/// The stabilised Runge–Kutta–Chebyshev method, for smooth fields. A step h costs about √(hρ/0.65)
/// evaluations, where ρ is the spectral radius of the Jacobian.
std::unique_ptr<AdaptiveSolver> make_rkc(const Problem& problem, const SolverSettings& settings,
                                         const Particles& particles, const Tally& from);

}  // namespace rhoflow
