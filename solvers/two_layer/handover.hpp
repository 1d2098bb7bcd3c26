#pragma once

#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

/// `auto` on a large sample, where each kink is small. It steps over the kinks with bosh3 and rkc, and
/// changes to the characteristics solver once the work so far shows that this would reach `settings.until`
/// sooner.
std::unique_ptr<Solver> make_handover(const Problem& problem, const SolverSettings& settings,
                                      const Particles& particles, const Statistics& from);

}  // namespace rhoflow
