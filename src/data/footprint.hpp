#pragma once

#include "rhoflow/config.hpp"
#include "support/communicator.hpp"

namespace rhoflow {

/// The most vectors of a state's size that one solver holds, on either device. dopri5 has 13 for its step, 4
/// for its dense output and its pattern of noise, and temporaries for a frame and a checkpoint.
inline constexpr double states_of_solver = 24;

/// The solvers that a run holds at once: its own, the one that measures its error, and the one that tests for
/// rest.
double solvers_of(const Config& config);

/// Refuses a run of this size that would not fit in memory, and names the key behind its largest part.
void require_room(const Config& config, Index rows, Index dim, Index particles,
                  const Communicator& ranks = Communicator::alone());

}  // namespace rhoflow
