#pragma once

#include <memory>

#include "model/rest_criteria.hpp"
#include "model/state_layout.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

/// The criteria of rest for any smooth system: its speed is small, and no block of its state still grows.
/// `decay` is the least rate at which weight decay shrinks a weight. The layout must outlive them.
std::unique_ptr<RestCriteria> plain_rest(std::unique_ptr<System> system, const StateLayout& layout,
                                         double decay);

}  // namespace rhoflow
