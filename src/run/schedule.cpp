#include "run/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/option.hpp"

namespace rhoflow {
namespace {

// Log-spaced times. With few frames they are spaced more widely, so as still to cover `usual_decades`.
// `most_decades` is the latest time that RestCheck can resolve.
std::vector<double> until_stationary(double first, Index most) {
  constexpr double per_decade = 5, usual_decades = 12, most_decades = 32;
  const double spacing =
      std::max(1 / per_decade, usual_decades / static_cast<double>(std::max<Index>(most - 2, 1)));
  std::vector<double> times;
  for (Index k = 0; k < most - 2 && static_cast<double>(k) * spacing <= most_decades; ++k) {
    times.push_back(first * std::pow(10.0, static_cast<double>(k) * spacing));
  }
  return times;
}

std::vector<double> log_spaced(double first, double end, Index between) {
  // In a very short run the usual first frame would be too near the end, or past it.
  if (first > end / 2) first = end / 100;
  std::vector<double> times;
  for (Index k = 0; k < between && end > 0; ++k) {
    times.push_back(first * std::pow(end / first, static_cast<double>(k) / static_cast<double>(between)));
  }
  return times;
}

// For a run to rest, the time scale 1/ω stands in for the unknown end.
void refuse_endless_steps(const Config& config, double rate) {
  // At a microsecond each, these take four months.
  constexpr double most_steps = 1e13;
  const double end = config.until_stationary() ? 1 / rate : config.solver.until,
               step = config.solver.step.value();
  if (end / step <= most_steps) return;
  refuse(config, "solver.step",
         fmt::format("solver.step is {:g}, so it would take over {:g} steps to reach t = {:g}; raise it{}",
                     step, most_steps, end, config.until_stationary() ? "" : ", or lower solver.until"));
}

}  // namespace

std::vector<double> frame_times(const Config& config, double rate, Index most) {
  if (config.has_fixed_step()) refuse_endless_steps(config, rate);
  const double first = 0.01 / rate, end = config.solver.until;
  std::vector<double> times = config.output.times;
  if (times.empty()) {
    times = config.until_stationary()
                ? until_stationary(first, most)
                : log_spaced(first, end, config.output.frames.value_or(default_frames) - 2);
    // Round the frames to whole steps, so that they split no step and do not change the path.
    if (config.has_fixed_step()) {
      const double step = *config.solver.step;
      for (double& time : times) time = std::round(time / step) * step;
      std::erase_if(times, [&](double time) { return time > end - step / 1000; });
    }
  }
  times.push_back(0);
  times.push_back(end);
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

std::vector<Index> spread_evenly(Index count, Index total) {
  count = std::min(count, total);
  std::vector<Index> indices(count, total - 1);
  for (Index k = 0; k + 1 < count; ++k) indices[k] = k * (total - 1) / (count - 1);
  return indices;
}

}  // namespace rhoflow
