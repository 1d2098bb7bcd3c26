#include "commands/limit/planner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "commands/limit/limit_file.hpp"
#include "commands/limit/moments.hpp"
#include "config/option.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

using Scaling = Family::Scaling;

constexpr int most_doublings = 30, most_levels = 200;
// The most times that a level may cost as much as the one before it, whose errors are all that foretell its
// own.
constexpr double longest_jump = 32;

// What one doubling of the width does. The model only steers: errors are always measured.
struct Doubling {
  double scatter, bias, cost;

  explicit Doubling(const Scaling& scaling)
      : scatter(std::exp2(-scaling.rate_of_scatter)),
        bias(std::min({scatter, 0.6, 1 / scaling.fall_of_bias})),
        cost(scaling.cost_of_doubling) {}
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

struct Widening {
  int doublings = 1;
  double cost = HUGE_VAL;  ///< In replicates of the level from which it starts.
};

// The cheapest greater width at which to reach `aim`. One that proves too narrow only needs more replicates,
// and one that is too wide is wasted, so a wider one must be clearly cheaper.
Widening best_widening(LimitLevel level, double aim, Index least, const Doubling& doubling) {
  constexpr double clear_gain = 1.3;
  Widening best{most_doublings};
  double price = 1;
  level.stepping = std::min(level.stepping, aim / 10);
  for (int doublings = 1; doublings <= most_doublings && price < best.cost; ++doublings) {
    level.scatter *= doubling.scatter;
    level.bias *= doubling.bias;
    price *= doubling.cost;
    const double cost = price * (replicates_for(level, aim, least) + cost_of_checks);
    if (clear_gain * cost < best.cost) best = {doublings, cost};
  }
  return best;
}

// Widths between are skipped while the error falls about as the model says. Of several jumps the shortest
// comes first, where it costs least.
int doublings_towards(int wanted, const std::vector<LimitLevel>& levels, const Scaling& scaling) {
  const bool is_foreseen =
      levels.size() < 2 || fitted_rate({levels.end() - 2, levels.end()}) > scaling.rate_of_scatter / 2;
  if (scaling.is_spectral || !is_foreseen) return 1;
  const auto longest = static_cast<int>(std::log2(longest_jump) / std::log2(scaling.cost_of_doubling));
  return wanted == most_doublings ? 1 : (wanted - 1) % longest + 1;
}

double cost_in_units(const LimitLevel& level, const Scaling& scaling) {
  const double order = scaling.has_kinks ? 2.5 : 4;
  const double steps = level.tolerance > 0 ? std::pow(level.tolerance, -1 / order) : 1;
  return (static_cast<double>(level.replicates) + cost_of_checks) *
         std::pow(scaling.cost_of_doubling, std::log2(level.width)) * steps;
}

double seconds_of_unit(const LimitLevel& level, const Scaling& scaling) {
  return level.seconds / cost_in_units(level, scaling);
}

// Wider runs can take more steps too, which shows in how much dearer than the model the last doubling was.
double excess_of_doubling(const std::vector<LimitLevel>& levels, const Scaling& scaling) {
  if (levels.size() < 2) return 1;
  const double excess =
      seconds_of_unit(levels.back(), scaling) / seconds_of_unit(levels[levels.size() - 2], scaling);
  return std::clamp(std::sqrt(excess), 1.0, 1.2);
}

}  // namespace

LimitLevel plan_replicates(const Study& study, const Scaling& scaling,
                           const std::vector<LimitLevel>& levels) {
  const Config& config = study.config;
  const auto chosen = [&](const char* key, auto given, auto own) {
    return is_given(config, key) || own == 0 ? given : own;
  };
  const Index fewest = chosen("limit.replicates", config.limit.replicates, scaling.replicates);
  if (levels.empty()) {
    const Index width = chosen("limit.first_width", config.limit.first_width, scaling.first_width);
    const double tolerance = chosen("solver.tolerance", config.solver.tolerance, scaling.first_tolerance);
    return {.width = std::max(static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(width))),
                              scaling.least_width),
            .replicates = fewest,
            .tolerance = config.has_fixed_step() ? 0 : std::max(tolerance, least_tolerance),
            .seconds = std::nan("")};
  }
  const LimitLevel& last = levels.back();
  const Doubling doubling(scaling);
  const double aim = 0.95 * study.accuracy, had = static_cast<double>(last.replicates);
  const double seconds_each = last.seconds / (had + cost_of_checks);
  const bool may_end_here = std::ssize(levels) >= fewest_levels(scaling) && !is_rising(levels);

  const double needed = replicates_for(last, aim, last.replicates + 2);
  const Widening widening = best_widening(last, aim, fewest, doubling);
  if (may_end_here && needed - had < widening.cost) {
    // The scatter of a few replicates is itself uncertain, so look again after twice as many.
    const double count = std::min(needed, 2 * had);
    return {.width = last.width,
            .replicates = std::llround(count),
            .tolerance = last.tolerance,
            .seconds = seconds_each * (count - had)};
  }

  const bool only_stepping_is_left =
      may_end_here && last.scatter + last.bias <= 0.85 * aim && tolerance_for(last, aim) < last.tolerance;
  for (int doublings = only_stepping_is_left ? 0 : doublings_towards(widening.doublings, levels, scaling);;
       --doublings) {
    LimitLevel next{.width = last.width << doublings, .replicates = doublings > 0 ? fewest : last.replicates};
    const double foreseen =
        doublings == widening.doublings
            ? aim
            : std::pow(doubling.scatter, std::max(doublings, 1)) * (last.scatter + last.bias);
    // The next error must also be below this one, whichever part of it is the largest.
    next.tolerance = tolerance_for(last, std::min(std::max(aim, foreseen), last.error));
    next.seconds = seconds_of_unit(last, scaling) * cost_in_units(next, scaling) *
                   (doublings > 0 ? excess_of_doubling(levels, scaling) : 1);
    if (doublings <= 1 || room_for_overrun * next.seconds <= study.seconds_left()) return next;
  }
}

double forecast_replicates(const Study& study, const Scaling& scaling, std::vector<LimitLevel> levels) {
  Doubling doubling(scaling);
  if (levels.size() >= 3)
    doubling.scatter = doubling.bias = std::clamp(std::exp2(-fitted_rate(levels)), 0.2, std::sqrt(0.5));
  double seconds = 0;
  for (int count = 0; count < most_levels; ++count) {
    const LimitLevel last = levels.back();
    if (std::ssize(levels) >= fewest_levels(scaling) && last.error <= study.accuracy && !is_rising(levels))
      return seconds;
    LimitLevel next = plan_replicates(study, scaling, levels);
    if (next.width > max_particles) break;
    seconds += next.seconds;
    const double doublings = std::log2(next.width / last.width),
                 fall_of_bias = std::pow(doubling.bias, doublings);
    next.scatter = last.scatter * std::pow(doubling.scatter, doublings) *
                   half_width_of_mean(next.replicates) / half_width_of_mean(last.replicates);
    next.bias = last.bias * fall_of_bias;
    next.stepping = last.stepping * (last.tolerance > 0 ? next.tolerance / last.tolerance : fall_of_bias);
    next.error = next.scatter + next.bias + next.stepping;
    add_level(levels, next);
  }
  return HUGE_VAL;
}

}  // namespace rhoflow
