#pragma once

#include <optional>

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow {

/// What a run's keys and files give to any model.
struct Inputs {
  Data data;
  std::optional<Particles> start;  ///< This rank's part of `particles.file`.
};

/// Reads or generates them, and fills in the keys whose defaults depend on them.
Inputs make_inputs(Config& config, const Notes& notes, const Communicator& ranks);

}  // namespace rhoflow
