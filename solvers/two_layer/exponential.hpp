#pragma once

#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

/// Whether the flow is linear, and small enough to diagonalise in about a second.
bool exponential_is_cheap(const Problem& problem);

/// The random-feature model in closed form. With Θ frozen and the squared loss the flow is linear, and each
/// singular mode of the features √μ σ(x·Θ) relaxes exponentially. There is no time-stepping error.
std::unique_ptr<Solver> make_exponential(const Problem& problem, const SolverSettings& settings,
                                         const Particles& particles, const Statistics& from);

}  // namespace rhoflow
