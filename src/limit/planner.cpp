#include "limit/planner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "limit/ensemble.hpp"

namespace rhoflow {
namespace {

constexpr Index most_replicates = 4096;
constexpr int most_doublings = 30;

// What one doubling of the width does. The model only steers: errors are always measured.
struct Doubling {
  double scatter, bias, cost;

  explicit Doubling(const Problem& problem)
      // A net's error on a function with jumps falls as m^(−1/2 − 1/(2 dimensions)).
      : scatter(std::exp2(problem.dim() <= 2 ? -1.5 : -0.5 - 0.5 / static_cast<double>(problem.dim() - 1))),
        bias(std::min(scatter, 0.6)),
        cost(problem.train || problem.dim() == 2 ? 2 : 4) {}
};

// How many replicates bring the scatter of `level` within `room`; infinite if too many.
double replicates_needed(const LimitLevel& level, double room, Index least) {
  const double deviation = level.scatter / half_width_of_mean(level.replicates);
  for (Index count = least; count <= most_replicates; count += std::max<Index>(count / 8, 2)) {
    if (deviation * half_width_of_mean(count) <= room) return static_cast<double>(count);
  }
  return HUGE_VAL;
}

// The same for the error `aim`. More replicates do nothing for the other errors, which must leave half of it.
double replicates_for(const LimitLevel& level, double aim, Index least) {
  const double others = level.bias + level.stepping;
  return others <= aim / 2 ? replicates_needed(level, aim - others, least) : HUGE_VAL;
}

// The least cost of reaching `aim` at some greater width, in replicates of this one.
double cost_of_widening(LimitLevel level, double aim, Index least, const Doubling& doubling) {
  double best = HUGE_VAL, spent = 0, price = 1;
  level.stepping = std::min(level.stepping, aim / 10);
  for (int doublings = 1; doublings <= most_doublings && spent < best; ++doublings) {
    level.scatter *= doubling.scatter;
    level.bias *= doubling.bias;
    price *= doubling.cost;
    best = std::min(best, spent + price * replicates_for(level, aim, least));
    spent += price * static_cast<double>(least);
  }
  return best;
}

}  // namespace

LimitLevel plan_replicates(const Study& study, const std::vector<LimitLevel>& levels) {
  const Config::Limit& keys = study.config.limit;
  if (levels.empty()) {
    return {.width = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(keys.first_width))),
            .replicates = keys.replicates,
            .tolerance = std::max(study.config.solver.tolerance, least_tolerance),
            .seconds = std::nan("")};
  }
  const LimitLevel& last = levels.back();
  const Doubling doubling(study.problem);
  const double aim = 0.95 * study.accuracy, had = static_cast<double>(last.replicates);
  const double seconds_each = last.seconds / had;
  const bool may_end_here = levels.size() > 1;

  const double needed = replicates_for(last, aim, last.replicates + 2);
  if (may_end_here && needed - had < cost_of_widening(last, aim, keys.replicates, doubling)) {
    // The scatter of a few replicates is itself uncertain, so look again after twice as many.
    const double count = std::min(needed, 2 * had);
    return {.width = last.width,
            .replicates = std::llround(count),
            .tolerance = last.tolerance,
            .seconds = seconds_each * (count - had)};
  }

  const bool only_stepping_is_left =
      may_end_here && last.scatter + last.bias <= 0.85 * aim && tolerance_for(last, aim) < last.tolerance;
  LimitLevel next{.width = last.width, .replicates = last.replicates};
  if (!only_stepping_is_left) next = {.width = 2 * last.width, .replicates = keys.replicates};
  next.tolerance = tolerance_for(last, std::max(aim, doubling.scatter * (last.scatter + last.bias)));
  const double order = study.problem.train ? 3 : 5;
  next.seconds = seconds_each * static_cast<double>(next.replicates) *
                 (only_stepping_is_left ? 1 : doubling.cost) *
                 std::pow(last.tolerance / next.tolerance, 1 / order);
  return next;
}

}  // namespace rhoflow
