// The entry points of a run: starting, replacing, resuming and extending one.
#include "rhoflow/run.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/option.hpp"
#include "cuda/scope.hpp"
#include "model/policy.hpp"
#include "rhoflow/in_memory.hpp"
#include "run/deferral.hpp"
#include "run/entry.hpp"
#include "run/kept_observables.hpp"
#include "run/of_model.hpp"
#include "run/on_ranks.hpp"
#include "run/passes.hpp"
#include "run/same_run.hpp"
#include "store/file_backup.hpp"
#include "store/memory.hpp"
#include "store/stored_arrays.hpp"
#include "support/parallel.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// `prepare` starts or restores the driver. If it is cancelled, the file is unchanged.
template <class Prepare>
Summary drive(const Model& model, const Config& config, const fs::path& output, const Monitor& monitor,
              Stopwatch clock, double max_seconds, Storage& storage, const Prepare& prepare) {
  const cuda::Scope device(config);
  std::unique_ptr<Driver> driver;
  {
    const CancelScope scope(monitor.stop);
    driver = std::make_unique<Driver>(model, config, output, monitor, clock, storage);
    prepare(*driver);
  }
  return drive_passes(std::move(driver), model, monitor, max_seconds);
}

template <class Work>
Summary unless_cancelled(const Communicator& ranks, const Work& work) {
  try {
    Summary summary;
    ranks.together([&] { summary = work(); });
    return summary;
  } catch (const Cancelled&) {
    return {Status::interrupted, "stopped on request before the first step; nothing was written", {}};
  }
}

Summary summary_of(const RunFile& file, Status status, const std::string& reason) {
  const Index last = file.frames() - 1;
  const Accuracy accuracy = read_accuracy(file);
  return {.status = status,
          .reason = reason,
          .progress = {.time = file.times()[last],
                       .loss = file.slab("/diagnostics/loss", last)[0],
                       .steps = std::llround(file.slab("/solver/steps", last)[0]),
                       .frames = file.frames()},
          .error = accuracy.largest_error(),
          .reliable_until = accuracy.reliable_until()};
}

void extend(Config& config, const RunFile& file, double until) {
  const double reached = file.times()[file.frames() - 1];
  if (!(until >= reached)) {
    throw InputError(fmt::format("{}: {} must be at least {}, the time that it has reached, not {}",
                                 file.path().string(), parameter("until"), reached, until));
  }
  config.solver.until = until;
  // "auto" may have chosen a fixed-step method only because `solver.steps` was set. That key is dropped here,
  // so name the method.
  if (config.has_fixed_step() && config.solver.steps && config.solver.method == Config().solver.method)
    config.solver.method = file.text("/solver/method");
  config.solver.steps.reset();
  config.origins.erase("solver.steps");
  config.origins.erase("solver.method");
  std::erase_if(config.output.times, [&](double time) { return time > until; });
  check(config);
}

bool is_failed_extension(const RunFile& earlier, const Summary& summary) {
  return has_ended(earlier.status()) && summary.status == Status::failed && !summary.can_resume;
}

Summary resume_locked(const Communicator& ranks, const fs::path& output, const ResumeOptions& options,
                      const Monitor& monitor, Stopwatch clock, Storage& storage = disk()) {
  const RunFile file(storage.open(output).with(options.own), &ranks);
  require_same_model(file);
  Config config = config_with_arrays(file);
  if (options.device && *options.device != config.solver.device) {
    config.solver.device = *options.device;
    check(config);
  }
  const bool is_extended = options.until && *options.until != config.solver.until;
  if (is_extended) extend(config, file, *options.until);
  if (!is_extended && has_ended(file.status())) {
    if (ranks.is_lead()) remove_working_files(output, storage);
    return summary_of(file, file.status(), file.text("/solver/reason") + "; nothing was left to do");
  }
  if (!storage.is_memory()) refuse_read_only(output);
  const auto model = load_model(file, ranks);
  keep_observables(config, file, *model, monitor.note);
  std::optional<FileBackup> backup;
  if (has_ended(file.status()) && ranks.is_lead() && !storage.is_memory()) backup.emplace(output);
  Summary summary =
      drive(*model, config, output, monitor, clock, options.max_seconds.value_or(config.solver.max_seconds),
            storage, [&](Driver& driver) { driver.resume(config, file); });
  if (!is_failed_extension(file, summary)) return summary;
  if (backup) {
    backup->restore();
    remove_working_files(output);
  }
  return summary_of(file, Status::failed, summary.reason + ". The file is left as it was");
}

void settle_default(Config& config, const Model& model, const Monitor& monitor) {
  const CancelScope scope(monitor.stop);
  settle_tolerance(config, model, monitor.note);
}

// A run that is resumed without a given tolerance keeps the default that it began with.
void keep_default_tolerance(Config& config, const RunFile& earlier, const Communicator& ranks) {
  const double stored = earlier.config().solver.tolerance;
  if (is_given(config, "solver.tolerance") || stored == config.solver.tolerance) return;
  if (may_be_default_tolerance(stored, config, *load_model(earlier, ranks))) config.solver.tolerance = stored;
}

Summary run_model(const Communicator& ranks, Config config, const Model* model, const fs::path& output,
                  Existing existing, const Monitor& monitor, Stopwatch clock) {
  const auto lock = lock_output(ranks, output);
  refuse_existing(output, existing);
  if (existing == Existing::resume && ranks.any(fs::exists(output))) {
    const RunFile earlier(OutputFile(output).with(config.own), &ranks);
    keep_default_tolerance(config, earlier, ranks);
    require_same_run(earlier, config, model);
    return resume_locked(ranks, output,
                         {.until = {},
                          .max_seconds = config.solver.max_seconds,
                          .device = config.solver.device,
                          .own = config.own},
                         monitor, clock);
  }
  settle_default(config, *model, monitor);
  return drive(*model, config, output, monitor, clock, config.solver.max_seconds, disk(),
               [&](Driver& driver) { driver.begin(config); });
}

std::unique_ptr<Model> stoppable_model(Config& config, const Monitor& monitor, const Communicator& ranks) {
  cuda::require_device(config);
  const CancelScope scope(monitor.stop);
  return make_model(config, monitor.note, ranks);
}

void check_options(const ResumeOptions& options) {
  if (!(options.max_seconds.value_or(1) > 0))
    throw InputError(fmt::format("{} must be above 0", parameter("max_seconds")));
  if (const Option& key = find_option("solver.device");
      options.device && std::ranges::count(key.choices, *options.device) == 0) {
    throw InputError(fmt::format("{} must be {}", parameter("device"), key.rule()));
  }
}

RunInMemory taken_from(Memory& memory, const Own& own, Summary summary) {
  if (!memory.outputs.contains(memory_name)) return {std::move(summary), {}};
  std::optional<Archive::Entries> checkpoint;
  if (memory.checkpoints.contains(memory_name)) checkpoint = std::move(memory.checkpoints[memory_name]);
  const auto run =
      std::make_shared<DeferredRun>(memory.outputs[memory_name], std::move(checkpoint), own.model);
  return {std::move(summary), RunFile(OutputFile(run, memory_name).with(own))};
}

}  // namespace

Summary run(Config config, const fs::path& output, Existing existing, const Monitor& monitor) {
  return run(Communicator::alone(), std::move(config), output, existing, monitor);
}

Summary run(const Communicator& ranks, Config config, const fs::path& output, Existing existing,
            const Monitor& monitor) {
  const Stopwatch clock;
  const fs::path target = output_target(output);
  settle_keys(config);
  hold_stored_arrays(config);
  refuse_to_overwrite_inputs(config, target);
  refuse_existing(target, existing);
  if (monitor.note) std::ranges::for_each(idle_keys(config), monitor.note);
  return unless_cancelled(ranks, [&] {
    if (existing == Existing::resume && ranks.any(fs::exists(target) && !has_inputs(config))) {
      return run_model(ranks, config, nullptr, target, existing, monitor, clock);
    }
    const auto model = stoppable_model(config, monitor, ranks);
    return run_model(ranks, config, model.get(), target, existing, monitor, clock);
  });
}

Summary run(Config config, const Model& model, const fs::path& output, Existing existing,
            const Monitor& monitor) {
  const Communicator& ranks = Communicator::alone();
  return unless_cancelled(
      ranks, [&] { return run_model(ranks, config, &model, output_target(output), existing, monitor, {}); });
}

Summary resume(const fs::path& file, const ResumeOptions& options, const Monitor& monitor) {
  return resume(Communicator::alone(), file, options, monitor);
}

Summary resume(const Communicator& ranks, const fs::path& file, const ResumeOptions& options,
               const Monitor& monitor) {
  const Stopwatch clock;
  check_options(options);
  const fs::path target = output_target(RunFile(file).path());
  const auto lock = lock_output(ranks, target);
  return unless_cancelled(ranks, [&] { return resume_locked(ranks, target, options, monitor, clock); });
}

RunInMemory run_in_memory(Config config, const Monitor& monitor) {
  const Stopwatch clock;
  const Communicator& ranks = Communicator::alone();
  hold_stored_arrays(config);
  if (monitor.note) std::ranges::for_each(idle_keys(config), monitor.note);
  Memory memory;
  return taken_from(memory, config.own, unless_cancelled(ranks, [&] {
                      const auto model = stoppable_model(config, monitor, ranks);
                      settle_default(config, *model, monitor);
                      return drive(*model, config, memory_name, monitor, clock, config.solver.max_seconds,
                                   memory, [&](Driver& driver) { driver.begin(config); });
                    }));
}

RunInMemory resume_in_memory(const RunFile& earlier, const ResumeOptions& options, const Monitor& monitor) {
  const Stopwatch clock;
  const Communicator& ranks = Communicator::alone();
  check_options(options);
  const auto* run = dynamic_cast<const DeferredRun*>(earlier.datasets().get());
  if (run == nullptr) throw InputError(earlier.path().string() + ": it is a file, not a run in memory");
  Memory memory;
  memory.outputs[memory_name] = run->recorded();
  if (run->checkpoint()) memory.checkpoints[memory_name] = *run->checkpoint();
  ResumeOptions with_code = options;
  if (!options.own.model) with_code.own.model = earlier.own().model;
  with_code.own.observables.insert(earlier.own().observables.begin(), earlier.own().observables.end());
  Summary summary = unless_cancelled(
      ranks, [&] { return resume_locked(ranks, memory_name, with_code, monitor, clock, memory); });
  if (is_failed_extension(earlier, summary)) return {std::move(summary), earlier};
  return taken_from(memory, with_code.own, std::move(summary));
}

}  // namespace rhoflow
