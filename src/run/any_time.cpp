#include "run/any_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/policy.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/predict.hpp"
#include "run/stored_solver.hpp"
#include "store/replicate_file.hpp"
#include "store/stored_weights.hpp"
#include "support/cancel.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

// A time within this relative distance of a frame means that frame: 3 × 0.1 is not exactly 0.3.
constexpr double same_time = 1e-14;
// The error of integrating on from a frame is not measured, so the run's tolerance is divided by `tightening`
// to make it small beside the frame's own. Below `least_replay_tolerance`, rounding dominates the error
// estimate.
constexpr double tightening = 10, least_replay_tolerance = 1e-14;

}  // namespace

void refuse_time_before_rest(const OutputFile& file, std::optional<double> time) {
  if (!time || std::isinf(*time) || !std::isinf(file.values("/time")[0])) return;
  throw InputError(fmt::format("{}: it holds only the state at t = inf; leave out {}", file.path().string(),
                               parameter("time")));
}

Index nearest_frame(const RunFile& file, std::optional<double> time) {
  Index frame = file.frames() - 1;
  if (!time) return frame;
  refuse_time_before_rest(file, time);
  // Accept the end time as messages print it, rounded to six digits.
  if (const double end = file.times()[frame]; !(*time >= 0 && *time <= end * (1 + 1e-5))) {
    throw InputError(fmt::format("{}: {} must lie between 0 and {:g}, where the run ends, not {:g}",
                                 file.path().string(), parameter("time"), end, *time));
  }
  if (*time >= file.times()[frame]) return frame;
  (file.times().array() - *time).abs().minCoeff(&frame);
  return frame;
}

TimedWeights weights_at(const RunFile& file, const Model& model, std::optional<double> time) {
  const Vector& times = file.times();
  const Index nearest = nearest_frame(file, time), last = file.frames() - 1;
  const bool is_on_frame =
      !time || *time >= times[last] || std::abs(*time - times[nearest]) <= same_time * *time;
  const double end = is_on_frame ? times[nearest] : *time;
  const std::vector<Index> stored = frames_with_weights(file, model.layout());
  const Index before =
      *std::prev(std::ranges::upper_bound(stored, end, {}, [&](Index frame) { return times[frame]; }));
  if (times[before] == end) return {end, read_weights(file, before, model.layout())};

  // The replicates of a limit do not interact, so each is integrated separately.
  if (file.has("/limit")) {
    std::vector<Vector> states;
    for_each_replicate(file, end,
                       [&](const Model& /*own*/, Vector weights) { states.push_back(std::move(weights)); });
    return {end, pooled_state(states, model.layout())};
  }

  Config config = file.config();
  config.solver.tolerance = tolerance_of(file);
  SolverSettings settings = plan_solver(config, model).solver;
  settings.precision = config.has_fixed_step() ? settings.precision : Precision::full;
  settings.tolerance = std::max(settings.tolerance / tightening, least_replay_tolerance);
  try {
    const auto solver =
        model.make_solver(settings, read_weights(file, before, model.layout()), statistics_of(file, before));
    while (solver->statistics().time < end) {
      check_cancelled();
      solver->attempt(end);
    }
    return {end, solver->state()};
  } catch (const SolverFailure& failure) {
    throw InputError(fmt::format("{}: t = {:g} cannot be reached from the frame at {:g}: {}",
                                 file.path().string(), end, times[before], failure.what()));
  }
}

void for_each_replicate(const OutputFile& limit, double time,
                        const std::function<void(const Model&, Vector weights)>& visit) {
  for (Index index = 0; index < count_replicates(limit); ++index) {
    const RunFile replicate = replicate_of(limit, index);
    const auto model = load_model(replicate);
    visit(*model, weights_at(replicate, *model, std::min(time, replicate.times().maxCoeff())).weights);
  }
}

}  // namespace rhoflow
