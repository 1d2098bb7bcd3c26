#pragma once

#include "rhoflow/optimum.hpp"
#include "support/stopwatch.hpp"

namespace rhoflow {

/// optimum() for a problem that has a dual, without the run: the network is left in `network`. The clock
/// counts towards `max_seconds`, which has a default. Throws InputError if no network fits or separates rows
/// that it must.
Optimum seek_optimum(const Problem& problem, const OptimumOptions& options, std::optional<double> max_seconds,
                     const Stopwatch& clock, Particles& network);

}  // namespace rhoflow
