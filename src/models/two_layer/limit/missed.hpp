#pragma once

#include <optional>

#include "models/two_layer/limit/study.hpp"
#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

/// Searches a denser quadrature of the start for neurons that the problem's own particles miss: those that
/// would grow to far outweigh all of them. Returns the problem's start with these appended, or nothing if
/// there are none.
std::optional<Particles> with_missed_starts(const ParticleStudy& study, const Problem& problem,
                                            const SolverSettings& settings, Index index);

}  // namespace rhoflow
