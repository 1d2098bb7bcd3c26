// Sets up a Driver's state: from t = 0, from a checkpoint, or from a file's last frame.
#include <fmt/format.h>

#include <cmath>

#include "config/method.hpp"
#include "run/deferral.hpp"
#include "run/driver.hpp"
#include "run/stored_solver.hpp"
#include "store/posix_file.hpp"
#include "store/stored_weights.hpp"
#include "support/checksum.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// A hash that ties a checkpoint to its file: of the first loss and speed, which depend on the data and the
// flow, and of the checksum of the last frame's weights.
template <class Read>
double fingerprint_of(Index frames, const Read& read) {
  const double first = fingerprint(read("/diagnostics/speed", 0), fingerprint(read("/diagnostics/loss", 0)));
  return fingerprint(read(checksum_dataset, frames - 1), first);
}

SolverPlan plan_at(double tolerance, Config config, const Model& model) {
  config.solver.tolerance = tolerance;
  return plan_solver(config, model);
}

}  // namespace

fs::path refinement_of(const fs::path& output) {
  return sibling(output, ".refining");
}

void remove_working_files(const fs::path& output, Storage& storage) {
  storage.remove(refinement_of(output));
  storage.remove_checkpoint(refinement_of(output));
  storage.remove_checkpoint(output);
}

Driver::Driver(const Model& model, const Config& config, fs::path output, const Monitor& monitor,
               Stopwatch since_call, Storage& storage, std::shared_ptr<Observation> observation)
    : model_(model),
      ranks_(model.ranks()),
      storage_(storage),
      output_(std::move(output)),
      monitor_(monitor),
      since_call_(since_call) {
  plan_.observation = std::move(observation);
  if (plan_.observation) return;
  plan_.observation = storage.is_memory() && !model.layout().is_thinned ? observe_essentials(model, config)
                                                                        : model.observe(config);
}

void Driver::make_solvers(const Config& config, const Vector& weights, const Statistics& from) {
  solver_plan_ = plan_at(pass_.tolerance, config, model_);
  solver_ = model_.make_solver(solver_plan_.solver, weights, from);
  if (config.solver.check && !config.has_fixed_step()) error_check_.emplace(model_, solver_plan_);
  if (config.until_stationary()) rest_check_.emplace(model_, solver_plan_.solver);
  accuracy_.bound = error_bound(config.solver.tolerance);
  accuracy_.subject = subject_of_error(config);
}

void Driver::announce(const std::string& method) const {
  if (monitor_.described) monitor_.described(model_.data(), describe(model_), method);
  model_.show_start(monitor_, method);
}

void Driver::begin(const Config& config) {
  pass_ = {.tolerance = config.solver.tolerance};
  plan_ = plan_run(config, model_, plan_.observation, monitor_.note);
  recorder_.emplace(output_, plan_, model_, storage_);
  announce(plan_solver(config, model_).solver.method);
  start_file();
  pace_check_.emplace(config, model_, solver_plan_.solver);
  if (ranks_.is_lead()) remove_working_files(output_, storage_);
}

void Driver::start_file() {
  make_solvers(plan_.config, model_.start(), {});
  history_ = History();
  history_.add(solver_->statistics());
  record_frame(0, solver_->state(), error_check_ ? error_check_->error_at({}, model_.start()) : std::nan(""));
  if (error_check_) error_check_->pass({});
  commit();
}

void Driver::resume(const Config& config, const RunFile& earlier) {
  pass_ = {.tolerance = tolerance_of(earlier)};
  announce(plan_at(pass_.tolerance, config, model_).solver.method);
  // replace() renames a tighter pass's file and then its checkpoint. After a kill between the two, the
  // checkpoint still has its old name.
  for (const fs::path& checkpointed : {output_, refinement_of(output_)}) {
    if (const auto frames = restore(config, earlier, checkpointed))
      return continue_file(config, earlier, *frames);
  }
  const Index last = frames_with_weights(earlier, model_.layout()).back();
  const Statistics statistics = statistics_of(earlier, last);
  make_solvers(config, read_weights(earlier, last, model_.layout()), statistics);
  history_ = History(earlier, statistics);
  if (ranks_.is_lead()) remove_working_files(output_, storage_);
  if (!rhoflow::has_ended(earlier.status()) && monitor_.note) {
    monitor_.note(
        fmt::format("the checkpoint is missing, damaged or of another version, so the run goes on from its "
                    "last frame, at "
                    "t = {:.6g}; it will match an unbroken run to the tolerance, not to the bit",
                    statistics.time));
  }
  continue_file(config, earlier, last + 1);
}

void Driver::continue_file(const Config& config, const RunFile& earlier, Index frames) {
  const Accuracy stored = read_accuracy(earlier);
  accuracy_.times.assign(stored.times.begin(), stored.times.begin() + frames);
  accuracy_.errors.assign(stored.errors.begin(), stored.errors.begin() + frames);
  const Vector steps = earlier.part("/solver/steps", std::nullopt, 0, frames);
  steps_.assign(steps.begin(), steps.end());
  const Methods past = methods_of(earlier);
  earlier_method_ = method_named(past.last).keeps_balance ? past.earlier : past.last;
  // A tighter pass keeps the frame times that again() gave it.
  std::vector<double> times = std::move(plan_.times);
  plan_ = plan_resumption(config, model_, plan_.observation, accuracy_.times, solver_->earliest_time());
  if (!times.empty()) plan_.times = std::move(times);
  recorder_.emplace(output_, plan_, model_, storage_);
  recorder_->adopt(earlier, frames);
  commit();
}

std::unique_ptr<Driver> Driver::again(const Pass& pass) const {
  auto next =
      std::make_unique<Driver>(model_, plan_.config, refinement_of(output_), monitor_, since_call_, storage_);
  // Reuse this pass's frame times, except the last of a pass that has ended: the new pass plans its own end,
  // and may come to rest at a different time.
  const std::vector<double> kept(accuracy_.times.begin(),
                                 accuracy_.times.end() - (recorder_->frames() > 1 && has_ended() ? 1 : 0));
  next->plan_ = plan_resumption(plan_.config, model_, next->plan_.observation, kept, 0);
  next->pass_ = pass;
  std::optional<RunFile> begun;
  try {
    begun.emplace(storage_.open(next->output_), &ranks_);
    if (begun->text("/config") != to_toml(plan_.config)) begun.reset();
  } catch (const InputError&) {
    begun.reset();
  }
  const auto frames = ranks_.any(!begun) ? std::nullopt : next->restore(plan_.config, *begun, next->output_);
  if (frames) {
    next->continue_file(plan_.config, *begun, *frames);
    return next;
  }
  if (ranks_.is_lead()) storage_.remove_checkpoint(next->output_);
  next->recorder_.emplace(next->output_, next->plan_, model_, storage_);
  next->start_file();
  if (ranks_.is_lead()) storage_.copy_permissions(output_, next->output_);
  return next;
}

// Delete the tighter pass that was given up. Its budget came from a forecast of this pass's work, so a later
// refinement must not resume it.
void Driver::force_completion() {
  pass_.must_end = true;
  if (!ranks_.is_lead()) return;
  storage_.remove(refinement_of(output_));
  storage_.remove_checkpoint(refinement_of(output_));
}

void Driver::replace(const Driver& earlier) {
  save();
  recorder_->move_to(earlier.output_);
  if (ranks_.is_lead()) storage_.move_checkpoint(output_, earlier.output_);
  output_ = earlier.output_;
}

// Returns the number of the file's frames that precede the checkpoint, or nothing if the checkpoint is
// unusable. Any later frames will be recomputed, with identical values.
std::optional<Index> Driver::restore(const Config& config, const RunFile& earlier,
                                     const fs::path& checkpointed) {
  std::optional<Archive> archive = storage_.load_checkpoint(checkpointed, model_.layout());
  if (!archive || rhoflow::has_ended(earlier.status())) return std::nullopt;
  try {
    Index frames = 0;
    double print = 0;
    Pass pass;
    (*archive)("frames", frames);
    (*archive)("fingerprint", print);
    archive->within("pass", pass);
    const auto read = [&](const char* dataset, Index frame) { return earlier.slab(dataset, frame); };
    if (frames < 1 || frames > earlier.frames() || pass.tolerance != pass_.tolerance ||
        print != fingerprint_of(frames, read)) {
      return std::nullopt;
    }
    make_solvers(config, model_.start(), {});
    // A new end time can change what "auto" picks, and one method cannot load another's state.
    const SolverSettings before = plan_at(pass.tolerance, earlier.config(), model_).solver,
                         &now = solver_plan_.solver;
    if (before.method != now.method || before.hands_over != now.hands_over) return std::nullopt;
    serialise(*archive);
    if (solver_->statistics().time > config.solver.until) return std::nullopt;
    // The saved work budget applies only to the end time for which it was set.
    if (config.solver.until == earlier.config().solver.until) pass_ = pass;
    return frames;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

void Driver::checkpoint() {
  Index frames = recorder_->frames();
  double print = fingerprint_of(
      frames, [&](const char* dataset, Index frame) { return recorder_->writer().get(dataset, frame); });
  Archive archive;
  archive("frames", frames);
  archive("fingerprint", print);
  archive.within("pass", pass_);
  serialise(archive);
  storage_.save_checkpoint(output_, archive, model_.layout());
}

void Driver::serialise(Archive& archive) {
  solver_->serialise(archive);
  history_.serialise(archive);
  if (error_check_) archive.within("error", *error_check_);
  // A checkpoint has no rest check if a run to a set time is being extended to rest.
  bool seeks_rest = rest_check_.has_value();
  archive("seeks_rest", seeks_rest);
  if (seeks_rest && rest_check_) archive.within("rest", *rest_check_);
}

}  // namespace rhoflow
