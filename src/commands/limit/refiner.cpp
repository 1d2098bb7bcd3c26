#include "commands/limit/refiner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/limit/moments.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {

Index Study::seed_of(Index width, Index index) const {
  // Independent across the widths too, or one unlucky set of seeds would mislead every level.
  const auto level_seed = static_cast<Index>(Random(config.seed, Purpose::replicates, width).bits() >> 1);
  return static_cast<Index>(Random(level_seed, Purpose::replicates, index).bits() >> 1);
}

void Study::check_for_stop() const {
  if (stop != nullptr && *stop) throw Cancelled{};
  if (clock.seconds() <= config.limit.max_seconds) return;
  throw GiveUp{Status::budget, fmt::format("the time budget of {:g} s ran out; raise limit.max_seconds",
                                           config.limit.max_seconds)};
}

double Study::seconds_left() const {
  return std::max(config.limit.max_seconds - clock.seconds(), 0.0);
}

void add_level(std::vector<LimitLevel>& levels, LimitLevel level) {
  if (!levels.empty() && levels.back().width == level.width) {
    if (levels.back().tolerance == level.tolerance) level.seconds += levels.back().seconds;
    levels.pop_back();
  }
  levels.push_back(level);
}

double error_like(const LimitLevel& level, const LimitLevel& like) {
  if (level.replicates <= 1 || like.replicates <= 1) return level.error;
  return level.error +
         (half_width_of_mean(like.replicates) / half_width_of_mean(level.replicates) - 1) * level.scatter;
}

bool is_rising(const std::vector<LimitLevel>& levels) {
  // What the width leaves below this is rounding, which has no trend.
  constexpr double least_error = 1e-12;
  if (levels.size() < 2 || levels.back().error - levels.back().stepping < least_error) return false;
  const LimitLevel &last = levels.back(), &before = levels[levels.size() - 2];
  return std::max(last.error, error_like(last, before)) > before.error;
}

double tolerance_for(const LimitLevel& last, double error) {
  // Steps are cheaper than width, and the sum of their costs is least at about this share of the error.
  const double excess = last.stepping / (0.2 * error);
  if (!(excess > 1) || last.tolerance == 0) return last.tolerance;
  return std::max(last.tolerance / std::min(2 * excess, 1000.0), least_tolerance);
}

void exchange_sized(Archive& archive, const std::string& name, Vector& values, Index size) {
  archive(name, values);
  if (values.size() != size) throw std::out_of_range(name);
}

}  // namespace rhoflow
