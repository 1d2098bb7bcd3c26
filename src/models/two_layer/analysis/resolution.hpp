#pragma once

#include <optional>
#include <string>

#include "rhoflow/problem.hpp"

// Which slow modes of a flow double precision can resolve.
namespace rhoflow {

/// A bound on the rate of the flow's stiffest mode near these particles. A mode that is slower by the
/// precision of a double is lost in its rounding.
double stiffest_rate(const Problem& problem, ParticleView particles);

/// Why these particles may be moving too slowly for double precision to show, and the remedy; or nothing.
/// `slowest_share` is the least rate that can be seen, as a share of the stiffest.
std::optional<std::string> hidden_motion(const Problem& problem, const Particles& particles,
                                         double slowest_share);

}  // namespace rhoflow
