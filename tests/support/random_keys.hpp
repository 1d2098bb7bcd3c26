#pragma once

#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"
#include "support/scratch.hpp"

namespace rhoflow::testing {

/// The `key=value` settings of a small run, drawn from every model, flow, method and kind of data. check()
/// accepts them, though their data may still be refused. Any table that they name is written to `scratch`.
std::vector<std::string> random_keys(Index seed, const Scratch& scratch);

}  // namespace rhoflow::testing
