#pragma once

#include "limit/refiner.hpp"

namespace rhoflow {

/// The next level of particle runs: more replicates of the last, the same with a tighter tolerance, or twice
/// the width. The choice comes from the measured errors and a model of the cost, never from a timing.
LimitLevel plan_replicates(const Study& study, const std::vector<LimitLevel>& levels);

}  // namespace rhoflow
