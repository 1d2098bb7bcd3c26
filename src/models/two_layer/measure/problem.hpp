#pragma once

#include "data/inputs.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The two-layer model's problem on these inputs.
Problem make_problem(Config& config, Inputs inputs, const Communicator& ranks);

}  // namespace rhoflow
