#pragma once

#include "rhoflow/config.hpp"
#include "support/communicator.hpp"

namespace rhoflow {

/// Refuses a run of this size that would not fit in memory, and names the key behind its largest part.
void require_room(const Config& config, Index rows, Index dim, Index particles,
                  const Communicator& ranks = Communicator::alone());

}  // namespace rhoflow
