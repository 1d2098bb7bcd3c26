#pragma once

#include "commands/limit/family.hpp"

namespace rhoflow {

/// What a level's halves, time checks and probes cost, in replicates.
inline constexpr double cost_of_checks = 4;

/// An error must be seen to fall with the width. A level that is extrapolated has three widths of its own.
inline Index fewest_levels(const Family::Scaling& scaling) {
  return scaling.series_width > 0 ? 1 : 2;
}

/// The next level of replicates: more replicates of the last, the same with a tighter tolerance, or a greater
/// width. The choice comes from the measured errors and a model of the cost. A timing enters only to keep a
/// wider level within the seconds that are left.
LimitLevel plan_replicates(const Study& study, const Family::Scaling& scaling,
                           const std::vector<LimitLevel>& levels);

/// The seconds of all the levels that would follow these until the accuracy is reached, if the error goes on
/// falling as it has. Infinite if no width that is allowed would do.
double forecast_replicates(const Study& study, const Family::Scaling& scaling,
                           std::vector<LimitLevel> levels);

}  // namespace rhoflow
