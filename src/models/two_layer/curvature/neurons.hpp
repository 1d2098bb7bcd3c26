#pragma once

#include <vector>

#include "curvature/kinks.hpp"
#include "models/two_layer/analysis/snapshot.hpp"

namespace rhoflow {

/// Adds each particle that has not vanished to the survey, in the variables of particle_hessian.hpp. They
/// must all be on one rank.
void show_particles(Snapshot& snapshot, const std::vector<bool>& vanished, KinkSurvey& survey);

}  // namespace rhoflow
