#pragma once

#include <vector>

#include "rhoflow/config.hpp"

namespace rhoflow {

inline constexpr Index default_frames = 50;

/// The times of a run's frames, from 0 to its end, which is infinite in a run to rest. Such a run plans at
/// most `most` frames. `rate` is ω. Throws InputError if a fixed-step method would need too many steps.
std::vector<double> frame_times(const Config& config, double rate, Index most);

/// `count` indices, or all if there are fewer, spread evenly from 0 to total − 1. A single one is the last.
std::vector<Index> spread_evenly(Index count, Index total);

}  // namespace rhoflow
