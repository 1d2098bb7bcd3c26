#pragma once

#include "rhoflow/config.hpp"

namespace rhoflow {

/// Refuses the combinations of start, teacher, flow, method and command that are not supported.
void check_flow_rules(const Config& config);

/// Whether a generated start has θ = ±|Θ|.
bool starts_balanced(const Config& config);

}  // namespace rhoflow
