#include "commands/limit/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cuda/runtime.hpp"
#include "run/driver.hpp"
#include "store/memory.hpp"
#include "support/cancel.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Of the machine's memory, for the runs of one level.
constexpr double kept_share = 0.125;

// Keeps those of the driver's frames that are the limit's.
class PathRecorder : public Observation {
 public:
  PathRecorder(const std::vector<double>& times, const Progress& progress, const FrameWatcher& watch)
      : times_(times), progress_(progress), watch_(watch) {
    path_.times.resize(std::ssize(times));
    path_.steps.resize(std::ssize(times));
  }

  void declare(Layout& /*layout*/) const override {}

  void record(double time, const Vector& weights, Sink* /*frame*/, Sink* /*kernel_frame*/) override {
    if (time == times_[path_.weights.size()]) add(time, weights);
    if (!std::isinf(times_.back())) return;
    last_time_ = time;
    last_weights_ = weights;
  }

  Path finish() {
    while (path_.weights.size() < times_.size()) add(last_time_, last_weights_);
    return std::move(path_);
  }

 private:
  void add(double time, const Vector& weights) {
    const Index frame = std::ssize(path_.weights);
    path_.times[frame] = time;
    path_.steps[frame] = static_cast<double>(progress_.steps);
    path_.weights.push_back(!watch_ || watch_(frame, time, weights) ? weights : Vector());
  }

  const std::vector<double>& times_;
  const Progress& progress_;
  const FrameWatcher& watch_;
  Path path_;
  // Of a run to rest, which ends at a time of its own.
  double last_time_ = 0;
  Vector last_weights_;
};

}  // namespace

Vector Path::packed() const {
  const Index frames = times.size(), size = weights.front().size();
  Vector all(frames * (2 + size));
  all.head(2 * frames) << times, steps;
  for (Index frame = 0; frame < frames; ++frame)
    all.segment(2 * frames + frame * size, size) = weights[frame];
  return all;
}

Path Path::unpack(const Vector& packed, Index frames) {
  Path path{{}, packed.head(frames), packed.segment(frames, frames)};
  const Index size = packed.size() / frames - 2;
  for (Index frame = 0; frame < frames; ++frame)
    path.weights.emplace_back(packed.segment(2 * frames + frame * size, size));
  return path;
}

Path follow(const Model& model, Config keys, const std::vector<double>& times,
            const std::function<void()>& check_for_stop, const FrameWatcher& watch) {
  Progress progress;
  const auto recorder = std::make_shared<PathRecorder>(times, progress, watch);
  // A limit whose only frame is its end is made of models that start there.
  if (std::isinf(times.front())) {
    recorder->record(0, model.start(), nullptr, nullptr);
    return recorder->finish();
  }
  keys.output.times.insert(keys.output.times.end(), times.begin(), times.end());
  std::erase_if(keys.output.times, [](double time) { return std::isinf(time); });
  keys.output.kernel_frames = 0;
  keys.output.max_gigabytes = keys.output.checkpoint_seconds = HUGE_VAL;
  // The limit measures the error of the steps itself, and has its own budget.
  keys.solver.check = false;
  keys.origins["solver.tolerance"] = "limit";
  keys.data.arrays.clear();

  Monitor monitor;
  monitor.stop = stop_in_scope();
  monitor.stepped = [&](const Progress& now) {
    progress = now;
    check_for_stop();
  };
  Memory memory;
  Driver driver(model, keys, memory_name, monitor, {}, memory, recorder);
  driver.begin(keys);
  const Driver::Stop stop = driver.drive(HUGE_VAL);
  if (stop.status == Status::interrupted) throw Cancelled{};
  if (!is_complete(stop.status)) throw SolverFailure(stop.reason);
  return recorder->finish();
}

Config keys_of(const Config& config, const Draw& draw, double check_tightness) {
  Config keys = config;
  keys.output.times.clear();
  // Fixed steps are the training itself, so of their errors only rounding is left to measure.
  if (config.has_fixed_step()) return keys;
  // The threshold of rest is tightened along with the tolerance.
  keys.solver.stationary_tolerance *= std::min(draw.tolerance / config.solver.tolerance, 1.0);
  keys.solver.tolerance = draw.tolerance;
  if (draw.role != Role::time_check) return keys;
  keys.solver.tolerance = std::max(draw.tolerance / check_tightness, least_tolerance / checking_tightness);
  keys.solver.stationary_tolerance /= checking_tightness;
  return keys;
}

Runner::Runner(const Study& study, const Family& family, const Records& records)
    : study_(study),
      family_(family),
      records_(records),
      scaling_(family.scaling(study.accuracy)),
      fresh_points_(family.inputs_of_members(study.curves.fresh_points())),
      points_are_rows_(study.curves.parts().named("function_train") != nullptr &&
                       study.data.points.rows() == study.data.train.value().size() &&
                       study.data.points == study.data.train.value().inputs) {}

Vector Runner::run(const Draw& draw, Result result) {
  try {
    return measure(draw, result);
  } catch (const SolverFailure& failure) {
    throw GiveUp{Status::failed, fmt::format("{} of width {} failed: {}",
                                             draw.role == Role::probe_check ? "the probes" : "a replicate",
                                             draw.width, failure.what())};
  } catch (const cuda::DeviceFailure& failure) {
    throw GiveUp{Status::failed, fmt::format("at width {}, {}", draw.width, failure.what())};
  }
}

void Runner::begin_level(const LimitLevel& level) {
  if (level.width == level_.width && level.tolerance == level_.tolerance) return;
  level_ = level;
  before_ = std::exchange(now_, {});
}

Vector Runner::measure(const Draw& draw, Result result) {
  const auto result_of = [&](const Run& run) -> Vector {
    if (run.members.empty()) return {};
    if (result == Result::path) return run.paths.front().packed();
    return result == Result::curves ? run.curves : kernel_frames_of(run);
  };
  if (const auto kept = find(draw); kept && (result != Result::curves || kept->curves.size() > 0))
    return result_of(*kept);
  Run run = simulate(draw, result);
  Vector values = result_of(run);
  if (draw.role != Role::brief) keep(draw, std::move(run));
  return values;
}

std::shared_ptr<const Runner::Run> Runner::find(const Draw& draw) {
  const std::lock_guard lock(mutex_);
  for (const Kept* kept : {&now_, &before_}) {
    if (kept->runs.contains(draw)) return kept->runs.at(draw);
  }
  return nullptr;
}

Runner::Run Runner::simulate(const Draw& draw, Result result) const {
  const Curves& curves = study_.curves;
  const std::vector<double>& times = curves.times();
  Config keys = keys_of(study_.config, draw, scaling_.check_tightness);
  keys.limit.is_sought = !scaling_.is_solved_as_run;
  // Landing on the frames shortens the early steps whatever the tolerance, so a check lands between them too.
  const bool halves_steps = draw.role == Role::time_check && !keys.has_fixed_step() && keys.limit.is_sought;
  for (std::size_t k = 1; halves_steps && k < times.size(); ++k)
    keys.output.times.push_back((times[k - 1] + times[k]) / 2);

  Run run{family_.members(study_, draw), {}};
  if (result == Result::curves && !run.members.empty()) run.curves = blank_values(curves.parts());
  for (const Family::Member& member : run.members) {
    const Model& model = *member.model;
    const bool is_measure = model.layout().is_divided() && draw.role == Role::whole;
    const auto observation = result == Result::curves ? model.observe(study_.config) : nullptr;
    PartSink sink(curves.parts(), run.curves, member.share, draw.role);
    const auto watch = [&](Index frame, double time, const Vector& weights) {
      sink.move_to(frame);
      if (observation) observe(member, *observation, time, weights, sink);
      return is_measure || result == Result::path ||
             (draw.role != Role::brief && curves.is_kernel_frame(frame));
    };
    run.paths.push_back(follow(
        model, keys, times, [&] { study_.check_for_stop(); }, watch));
  }
  if (run.curves.size() == 0) return run;
  if (const Parts& parts = curves.parts(); points_are_rows_)
    parts.named("function")->of(run.curves) = parts.named("function_train")->of(run.curves);
  if (!std::isfinite(curves.relative_size(run.curves)))
    throw SolverFailure(study_.data.has_inputs() ? "f is not finite" : "J or an observable is not finite");
  return run;
}

void Runner::observe(const Family::Member& member, Observation& observation, double time,
                     const Vector& weights, Sink& sink) const {
  const Model& model = *member.model;
  study_.check_for_stop();
  observation.record(time, weights, &sink, nullptr);
  for (const auto& [dataset, value] : member.records) sink.put(dataset, value);
  if (study_.data.has_inputs() && !points_are_rows_)
    sink.put("/limit/function", numbers_of(model.function(weights, model.data().points)));
  if (fresh_points_.rows() == 0) return;
  const Index versions = fresh_points_.rows() / study_.curves.fresh_points().rows();
  const Vector values = model.function(weights, fresh_points_);
  const Vector mean = MatrixView(values.data(), versions, values.size() / versions).colwise().mean();
  sink.put("/limit/fresh_function", numbers_of(mean));
}

void Runner::keep(const Draw& draw, Run run) {
  // A model has its own copy of the rows, and an index of them.
  constexpr double copies_of_rows = 4;
  double numbers = product(run.curves.size());
  for (std::size_t k = 0; k < run.members.size(); ++k) {
    const Model& model = *run.members[k].model;
    for (const Vector& weights : run.paths[k].weights) numbers += product(weights.size());
    numbers += product(model.start().size());
    for (const auto* sample : {&model.data().train, &model.data().test})
      numbers += *sample ? product(copies_of_rows, (*sample)->inputs.size()) : 0;
  }
  const std::lock_guard lock(mutex_);
  const double bytes = now_.bytes + numbers * sizeof(double);
  if (bytes * product(study_.ranks.neighbours()) > kept_share * memory_bytes()) return;
  now_.bytes = bytes;
  now_.runs[draw] = std::make_shared<const Run>(std::move(run));
}

Vector Runner::kernel_frames_of(const Run& run) const {
  const Parts& parts = records_.of_kernel_frames();
  const std::vector<Index>& frames = study_.curves.kernel_frames();
  Vector values = blank_values(parts);
  for (std::size_t k = 0; k < run.members.size(); ++k) {
    const auto observation = run.members[k].model->observe(study_.config);
    PartSink sink(parts, values, run.members[k].share);
    for (Index row = 0; row < std::ssize(frames); ++row) {
      check_cancelled();
      sink.move_to(row);
      observation->record(run.paths[k].times[frames[row]], run.paths[k].weights[frames[row]], &sink, &sink);
    }
  }
  return values;
}

}  // namespace rhoflow
