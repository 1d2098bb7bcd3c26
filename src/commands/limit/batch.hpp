#pragma once

#include "commands/limit/runner.hpp"

// The lead makes every decision of a limit. The other ranks only take their share of its batches.
namespace rhoflow {

/// The result of each draw, which is made for this level. Put the longest runs first.
std::vector<Vector> run_batch(const Study& study, Runner& runner, const LimitLevel& level,
                              const std::vector<Draw>& draws, Runner::Result result);

/// What the other ranks do, until the lead calls dismiss_ranks().
void serve_batches(const Study& study, Runner& runner);
void dismiss_ranks(const Study& study);

}  // namespace rhoflow
