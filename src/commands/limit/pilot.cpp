#include "commands/limit/pilot.hpp"

#include <algorithm>
#include <cmath>

#include "commands/limit/planner.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

double time_first_level(const Study& study, Runner& runner, const LimitLevel& level) {
  // A few particles are slow to come to rest, which says nothing of many.
  const Index narrowest = study.config.until_stationary() ? 32 : 4;
  constexpr double long_enough_to_trust = 0.2, room_for_more_steps = 10;
  const Family::Scaling scaling = runner.family().scaling(study.accuracy);
  const double doubling = scaling.cost_of_doubling;
  const double wholes = static_cast<double>(level.replicates) + cost_of_checks;
  const double in_turn = std::max(1.0, wholes / product(thread_count(), study.ranks.size()));
  LimitLevel pilot = level;
  double before = std::nan("");
  for (pilot.width = std::max(narrowest, scaling.narrowest_run()); std::isfinite(study.seconds_left());
       pilot.width *= 2) {
    const Stopwatch clock;
    try {
      runner.run({pilot.width, pilot.tolerance}, Runner::Result::curves);
    } catch (const GiveUp& end) {
      // A fixed step can be stable only for wider runs.
      if (end.status != Status::failed) throw;
      if (2 * pilot.width < level.width) continue;
      break;
    }
    const double seconds = clock.seconds();
    const double doublings = std::log2(level.width / pilot.width), growth = std::pow(doubling, doublings);
    if (room_for_more_steps * seconds * growth * wholes <= study.seconds_left()) break;
    if (!std::isnan(before) && (seconds >= long_enough_to_trust || 4 * pilot.width >= level.width)) {
      // Only the part of the time that doubling added goes on growing with the width, and pairs may not yet
      // be most of that.
      const double factor = std::clamp(seconds / before, 2.0, doubling);
      const double growing = std::clamp((seconds - before) / (1 - 1 / factor), 0.0, seconds);
      return in_turn * (seconds + growing * (std::pow(factor, doublings) - 1));
    }
    before = seconds;
  }
  return std::nan("");
}

}  // namespace rhoflow
