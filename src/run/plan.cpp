#include "run/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/option.hpp"
#include "run/history.hpp"
#include "run/schedule.hpp"
#include "store/data_layout.hpp"
#include "store/methods.hpp"
#include "store/stored_arrays.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

Plan lay_out(const Config& config, const Model& model, const std::shared_ptr<Observation>& observation) {
  Plan plan{config, observation, {}, {}};
  Layout& layout = plan.layout;
  layout.reserve("/time", {"time"}, "The time of each frame; NaN until the frame is complete");
  layout.reserve_text(
      "/status", "How the run stands: running, finished, stationary, interrupted, budget, failed or inexact",
      16);
  layout.reserve_text("/solver/reason", "Why the run stopped", 512);
  Methods::declare(layout);
  layout.reserve("/solver/steps", {"time"}, "The number of accepted steps so far");
  layout.reserve(
      "/solver/evaluations", {"time"},
      "The number of evaluations of the velocity, or of passes that move all the particles, so far");
  layout.reserve(
      tolerance_dataset, {},
      "The tolerance that made the frames: solver.tolerance, or a tighter one if the run was refined");
  layout.reserve(reliable_dataset, {},
                 "The last time up to which every frame's error is within what the tolerance allows; NaN if "
                 "no error is measured");
  layout.reserve(error_dataset, {"time"},
                 "The measured rms error of f, over the larger of rms f and rms y: the worse of that on the "
                 "training rows and that on fresh points. NaN with fixed steps, and without solver.check");
  layout.reserve("/kernels/time", {"kernel_frame"},
                 "The time of each frame that holds the kernel matrices; NaN until they are complete");
  declare_data(layout, plan.config, model.data());
  observation->declare(layout);
  History::declare(layout);
  return plan;
}

double bytes_with(Plan& plan, Index frames) {
  plan.size_for(frames);
  // Input arrays that the file stores do not count against the limit, just as input files would not.
  return plan.layout.bytes() - bytes_of_arrays(plan.config);
}

// The most frames within `output.max_gigabytes`, by bisection. For a run to a set time, the search stops at
// the number that it could need.
Index frames_that_fit(Plan& plan) {
  const Config::Output& output = plan.config.output;
  const Index enough = std::max({default_frames, output.frames.value_or(0), std::ssize(output.times) + 2});
  if (!plan.config.until_stationary() && bytes_with(plan, enough) <= output.max_gigabytes * 1e9)
    return enough;
  Index fitting = 0, too_many = max_frames + 3;
  while (too_many - fitting > 1) {
    const Index middle = (fitting + too_many) / 2;
    (bytes_with(plan, middle) <= output.max_gigabytes * 1e9 ? fitting : too_many) = middle;
  }
  return fitting;
}

}  // namespace

void Plan::size_for(Index frames) {
  layout.set_axis("time", frames);
  layout.set_axis("kernel_frame", std::min(frames, config.output.kernel_frames));
}

Plan plan_run(Config config, const Model& model, const std::shared_ptr<Observation>& observation,
              const Notes& notes) {
  Plan draft = lay_out(config, model, observation);
  const Index fitting = frames_that_fit(draft);
  const bool is_defaulted =
      config.output.times.empty() && (config.until_stationary() || !config.output.frames);
  const double rate = model.traits().scales.rate();
  if (is_defaulted && !config.until_stationary())
    config.output.frames = std::clamp<Index>(fitting, 2, default_frames);
  const std::vector<double> times = frame_times(config, rate, fitting);

  if (std::ssize(times) > fitting) {
    const std::string_view key = config.output.times.empty() ? "output.frames" : "output.times";
    refuse(config, key,
           fmt::format(
               "the output needs {} for {} frames, over output.max_gigabytes = {:g}; raise that, or lower {}",
               format_bytes(bytes_with(draft, std::ssize(times))), times.size(), config.output.max_gigabytes,
               fitting >= 2 ? key : "particles.count, output.kernel_points or the number of rows"));
  }
  if (is_defaulted && fitting < default_frames && notes) {
    notes(fmt::format("frames are thinned to at most {} to fit output.max_gigabytes = {:g}", fitting,
                      config.output.max_gigabytes));
  }
  // The layout includes /config, so it must be rebuilt if `output.frames` has changed.
  Plan plan = config.output.frames == draft.config.output.frames ? std::move(draft)
                                                                 : lay_out(config, model, observation);
  plan.times = times;
  return plan;
}

Plan plan_resumption(const Config& config, const Model& model,
                     const std::shared_ptr<Observation>& observation, const std::vector<double>& kept,
                     double now) {
  Plan plan = lay_out(config, model, observation);
  plan.times = kept;
  for (const double time : frame_times(config, model.traits().scales.rate(), frames_that_fit(plan))) {
    if (time > kept.back() && time >= now) plan.times.push_back(time);
  }
  return plan;
}

}  // namespace rhoflow
