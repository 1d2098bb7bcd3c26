// The ways into a limit, and the loop over its levels.
#include "rhoflow/limit.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "commands/limit/batch.hpp"
#include "commands/limit/existence.hpp"
#include "commands/limit/limit_file.hpp"
#include "commands/limit/method.hpp"
#include "config/option.hpp"
#include "cuda/scope.hpp"
#include "data/encoding.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/in_memory.hpp"
#include "run/entry.hpp"
#include "run/on_ranks.hpp"
#include "run/same_run.hpp"
#include "store/memory.hpp"
#include "store/stored_arrays.hpp"
#include "store/writer_lock.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// Levels that come faster than this share one writing of the file.
constexpr double least_seconds_between_saves = 1;

std::string forecast_of(const LimitLevel& next) {
  if (!std::isfinite(next.seconds_to_finish))
    return "no width is forecast to reach that accuracy; ask for a coarser one";
  return fmt::format(
      "that accuracy is forecast to take about {:.3g} s more; raise limit.max_seconds, or ask for a coarser "
      "accuracy",
      next.seconds_to_finish);
}

// The method may need a greater first width than the key's.
std::string advice_on_first(const LimitLevel& level, const Config& config) {
  const std::vector<double>& hidden = config.network.hidden;
  if (level.width < 2 * config.limit.first_width)
    return "raise limit.max_seconds, or lower limit.first_width";
  if (hidden.empty() || std::ranges::min(hidden) == std::ranges::max(hidden))
    return "raise limit.max_seconds";
  return "that is the narrowest layer's, so raise limit.max_seconds, or make network.hidden more even";
}

class Search {
 public:
  Search(const Study& study, Refiner& refiner, fs::path output, const LimitMonitor& monitor, Storage& storage)
      : study_(study), storage_(storage), output_(std::move(output)), monitor_(monitor), refiner_(refiner) {}

  // Returns the file's own summary if nothing is left to do.
  std::optional<LimitSummary> restore() {
    refuse_read_only(output_);
    levels() = restore_limit(output_, study_, refiner_);
    is_inherited_ = true;
    const OutputFile stored(output_);
    const bool is_done = !levels().empty() && is_finished_at(stored, study_.accuracy);
    return is_done ? std::optional(read_limit(stored)) : std::nullopt;
  }

  LimitSummary finish() {
    const CancelScope scope(monitor_.stop);
    GiveUp end = attempt([&] {
      while (std::ssize(levels()) < refiner_.fewest_levels() || !(levels().back().error <= study_.accuracy) ||
             is_rising(levels())) {
        refine();
      }
    });
    if (levels().empty()) return {end.status, "nothing was written: " + end.reason, {}};
    if (end.status == Status::budget) {
      const GiveUp chaos = attempt([&] { refuse_chaos(study_, levels(), refiner_, true); });
      if (chaos.status == Status::failed) end = chaos;
    }
    bool is_completed = false;
    if (end.status != Status::interrupted) {
      const GiveUp completion = attempt([&] { refiner_.complete(bytes_left(study_, refiner_)); });
      is_completed = completion.status == Status::finished;
      if (end.status == Status::finished || completion.status == Status::interrupted) end = completion;
    }
    const CancelScope unstoppable(nullptr);
    return close(end, is_completed);
  }

 private:
  std::vector<LimitLevel>& levels() { return summary_.levels; }

  static GiveUp attempt(const std::function<void()>& work) {
    try {
      work();
      return {Status::finished, ""};
    } catch (const GiveUp& end) {
      return end;
    } catch (const Cancelled&) {
      return {Status::interrupted, "stopped on request"};
    } catch (const ModelFailure& failure) {
      return {Status::failed, failure.what()};
    }
  }

  void save() {
    save_limit(output_, study_, refiner_, summary_, storage_);
    // A run that this file replaced may have left one.
    storage_.remove_checkpoint(output_);
    since_save_.restart();
  }

  std::string advice_on(const LimitLevel& next, bool has_stalled) {
    if (levels().empty()) return advice_on_first(next, study_.config);
    if (has_stalled) return "raise limit.max_seconds to go on";
    if (levels().back().error <= study_.accuracy)
      return "that width is needed to confirm the accuracy, so raise limit.max_seconds";
    return forecast_of(next);
  }

  void refine() {
    refuse_chaos(study_, levels(), refiner_, false);
    refuse_rough_target(study_, levels());
    LimitLevel level = refiner_.plan(levels());
    const std::optional<std::string> stall = stall_of(study_, levels(), refiner_);
    if (stall && !std::exchange(has_stalled_, true) && monitor_.note) monitor_.note(*stall);
    const double left = study_.seconds_left();
    if (room_for_overrun * level.seconds > left) {
      throw GiveUp{
          Status::budget,
          fmt::format(
              "width {} would take about {:.3g} s, with room for an overrun, and {:.3g} s are left; {}",
              level.width, room_for_overrun * level.seconds, left, advice_on(level, stall.has_value()))};
    }
    // Neither a stalled error nor a chaotic one can be forecast.
    if (stall || (!levels().empty() && amplifies_rounding(study_, levels().back())))
      level.seconds_to_finish = std::nan("");
    if (std::ssize(levels()) >= refiner_.fewest_levels() && level.seconds_to_finish > left &&
        !std::exchange(has_warned_, true) && monitor_.note)
      monitor_.note(fmt::format("{:.3g} s are left, which will not be enough: {}", left, forecast_of(level)));
    if (monitor_.planned) monitor_.planned(level);
    const Stopwatch clock;
    if (!refiner_.measure(level)) return;
    level.seconds = clock.seconds();
    level.error = study_.curves.relative_size(refiner_.estimate().error);
    add_level(levels(), level);
    is_inherited_ = false;
    if (since_save_.seconds() >= least_seconds_between_saves) save();
    if (monitor_.measured) monitor_.measured(level);
  }

  LimitSummary close(const GiveUp& end, bool is_completed) {
    const auto& [status, cause] = end;
    summary_.status = status;
    summary_.reason = fmt::format(
        "reached an accuracy of {:.3g} {}, for {:g} asked{}{}", levels().back().error,
        levels().back().width == 0 ? "in closed form" : fmt::format("at width {}", levels().back().width),
        study_.accuracy, cause.empty() ? "" : ": ", cause);
    if (const auto stall = stall_of(study_, levels(), refiner_); stall && status == Status::budget)
      summary_.reason += "; " + *stall;
    if (status != Status::finished && levels().back().error <= study_.accuracy && is_rising(levels()))
      summary_.reason += "; the error is still rising with the width, so narrower runs are missing something";
    // A file that was only continued may hold a measure, which this one would lack.
    if (is_completed || !is_inherited_) save();
    LimitSummary stored = read_limit(storage_.open(output_));
    stored.status = status;
    stored.reason = summary_.reason;
    return stored;
  }

  const Study& study_;
  Storage& storage_;
  fs::path output_;
  const LimitMonitor& monitor_;
  Refiner& refiner_;
  LimitSummary summary_;
  Stopwatch since_save_;
  bool is_inherited_ = false;  ///< The file is an earlier search's, and no level has been added to it.
  bool has_warned_ = false, has_stalled_ = false;
};

LimitSummary search(const Communicator& ranks, const Config& config, const LimitMethod& method,
                    double accuracy, const fs::path& output, Existing existing, const LimitMonitor& monitor,
                    Stopwatch clock, Storage& storage = disk()) {
  const Data& data = method.data();
  if (data.has_inputs() && (data.points.rows() == 0 || data.points.cols() != data.input_dim())) {
    refuse(config, "output.kernel_points",
           "limit needs points at which to measure f; raise output.kernel_points");
  }
  Study study{config, data, method.curves(), accuracy, clock, monitor.stop, ranks};
  const std::unique_ptr<Refiner> refiner = method.refiner(study);
  require_room_for_limit(study, method.extra());
  if (!ranks.is_lead()) {
    refiner->serve();
    return {};
  }
  if (storage.is_memory()) return Search(study, *refiner, output, monitor, storage).finish();
  const WriterLock lock(output);
  refuse_existing(output, existing);
  Search search(study, *refiner, output, monitor, storage);
  const auto done = existing == Existing::resume && fs::exists(output) ? search.restore() : std::nullopt;
  LimitSummary summary = done ? *done : search.finish();
  dismiss_ranks(study);
  return summary;
}

LimitSummary limit_into(Storage& storage, const Communicator& ranks, Config config, double accuracy,
                        const fs::path& output, Existing existing, const LimitMonitor& monitor) {
  const Stopwatch clock;
  config.limit.is_sought = true;
  settle_keys(config);
  check(config);
  check_accuracy(accuracy);
  hold_stored_arrays(config);
  const fs::path target = storage.is_memory() ? output : output_target(output);
  if (!storage.is_memory()) {
    refuse_to_overwrite_inputs(config, target);
    if (ranks.is_lead()) refuse_existing(target, existing);
  }
  if (existing == Existing::resume && !storage.is_memory() && fs::exists(target))
    adopt_earlier_route(target, config);
  if (monitor.note) std::ranges::for_each(idle_keys(config), monitor.note);
  const bool names_target = monitor.note && leaves_target_unsaid(config.data);
  std::unique_ptr<LimitMethod> method;
  try {
    const CancelScope scope(monitor.stop);
    ranks.together([&] {
      cuda::require_device(config);
      method = make_limit_method(config, monitor.note);
    });
  } catch (const Cancelled&) {
    return {Status::interrupted, "nothing was written: stopped on request", {}};
  }
  if (names_target) monitor.note("the data has " + describe_columns(method->data().encoding));
  return search(ranks, config, *method, accuracy, target, existing, monitor, clock, storage);
}

}  // namespace

LimitSummary limit(Config config, double accuracy, const fs::path& output, Existing existing,
                   const LimitMonitor& monitor) {
  return limit(Communicator::alone(), std::move(config), accuracy, output, existing, monitor);
}

LimitSummary limit(const Communicator& ranks, Config config, double accuracy, const fs::path& output,
                   Existing existing, const LimitMonitor& monitor) {
  return limit_into(disk(), ranks, std::move(config), accuracy, output, existing, monitor);
}

LimitInMemory limit_in_memory(Config config, double accuracy, const LimitMonitor& monitor) {
  Memory memory;
  const Own own = config.own;
  LimitInMemory made{limit_into(memory, Communicator::alone(), std::move(config), accuracy, memory_name,
                                Existing::replace, monitor),
                     {}};
  if (!made.summary.levels.empty()) made.file = memory.open(memory_name).with(own);
  return made;
}

LimitSummary limit(const Config& config, const LimitMethod& method, double accuracy, const fs::path& output,
                   Existing existing, const LimitMonitor& monitor) {
  check_accuracy(accuracy);
  return search(Communicator::alone(), config, method, accuracy, output_target(output), existing, monitor,
                {});
}

}  // namespace rhoflow
