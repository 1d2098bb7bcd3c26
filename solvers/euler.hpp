#pragma once

#include "solvers/solver.hpp"

namespace rhoflow {

/// Times closer than this share of a step are the same time, rounded differently.
inline constexpr double step_slack = 1e-6;

/// The loss above which a fixed-step method that began at `first_loss` has diverged.
double diverged_loss(const Problem& problem, double first_loss);
/// What to tell the user then.
std::string divergence(const std::string& method, const Tally& tally, double step);

/// Gradient descent, on the multiples of `settings.step`. A frame between two of them splits that step.
std::unique_ptr<Solver> make_euler(const Problem& problem, const SolverSettings& settings,
                                   const Particles& particles, const Tally& from);

}  // namespace rhoflow
