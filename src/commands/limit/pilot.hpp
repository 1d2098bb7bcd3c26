#pragma once

#include "commands/limit/runner.hpp"

namespace rhoflow {

/// The seconds that a first level will take at least, from timing much narrower runs. NaN as soon as those
/// show that it fits well within the time that is left.
double time_first_level(const Study& study, Runner& runner, const LimitLevel& level);

}  // namespace rhoflow
