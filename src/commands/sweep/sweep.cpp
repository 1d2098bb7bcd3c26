#include "rhoflow/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "commands/limit/existence.hpp"
#include "commands/limit/limit_file.hpp"
#include "commands/sweep/grid.hpp"
#include "commands/sweep/summary_table.hpp"
#include "cuda/scope.hpp"
#include "data/encoding.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/in_memory.hpp"
#include "run/entry.hpp"
#include "run/on_ranks.hpp"
#include "run/same_run.hpp"
#include "store/thread_safety.hpp"
#include "support/members.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// A finished limit is not complete if this sweep asks for another accuracy.
bool holds_ended_work(const fs::path& file, std::optional<double> accuracy) {
  try {
    if (std::error_code unreadable; !fs::exists(file, unreadable)) return false;
    const OutputFile stored(file);
    return accuracy ? is_finished_at(stored, *accuracy) : has_ended(stored.status());
  } catch (const InputError&) {
    return false;  // Its own run will say what is wrong with it.
  }
}

// A rough cost, which serves only to start long members first.
double rough_cost(const Config& config) {
  const auto width = static_cast<double>(config.particles.count);
  const double rows = config.data.rows ? static_cast<double>(*config.data.rows) : config.data.samples;
  return width * (config.is_population() ? width : rows) * static_cast<double>(config.data.dim.value_or(1));
}

Status overall_status(const std::vector<SweepMember>& members) {
  for (const Status status : {Status::interrupted, Status::failed, Status::budget, Status::inexact}) {
    if (std::ranges::count(members, status, &SweepMember::status) > 0) return status;
  }
  return Status::finished;
}

// A refusal must not cost the user the numbers of an earlier sweep, as long as its files still hold them.
bool should_keep_table(const SweepSummary& summary, const std::vector<char>& has_run, Existing existing) {
  if (std::error_code absent; !fs::exists(summary.table, absent)) return false;
  const bool none_ran = std::ranges::count(has_run, 0) == std::ssize(has_run);
  for (std::size_t k = 0; k < has_run.size(); ++k) {
    const SweepMember& member = summary.members[k];
    if (member.status != Status::failed || has_run[k] != 0) continue;
    if (none_ran || (existing != Existing::replace && lists_as_complete(summary.table, member))) return true;
  }
  return false;
}

std::vector<GridPoint> usable_grid(const Communicator& ranks, Config config,
                                   const std::vector<SweepAxis>& axes, std::optional<double> accuracy) {
  if (accuracy) check_accuracy(*accuracy);
  config.limit.is_sought = accuracy.has_value();
  std::vector<GridPoint> grid = make_grid(config, axes);
  ranks.together([&] {
    for (const GridPoint& point : grid) cuda::require_device(point.config);
  });
  return grid;
}

class Sweep {
 public:
  // Without a folder the members stay in memory. The accuracy is that of those that are limits.
  Sweep(const Communicator& ranks, const std::vector<GridPoint>& grid, const std::optional<fs::path>& folder,
        Existing existing, const SweepMonitor& monitor, std::optional<double> accuracy)
      : ranks_(ranks),
        grid_(grid),
        is_in_memory_(!folder),
        existing_(existing),
        monitor_(monitor),
        accuracy_(accuracy),
        has_run_(grid.size(), 0) {
    for (const GridPoint& point : grid)
      members_.push_back({.values = point.values,
                          .file = folder.value_or("") / point.file_name,
                          .reason = "not started",
                          .is_limit = point.config.limit.is_sought});
    if (accuracy && !std::ranges::all_of(members_, &SweepMember::is_limit)) mute_keys_of_one_kind();
  }

  void run_all() {
    // Complete members are checked in a pass of their own, so that a few unfinished ones get all the threads.
    std::vector<Index> ended, pending;
    for (Index k = 0; k < std::ssize(grid_); ++k) {
      const bool is_over =
          ranks_.is_lead() && existing_ == Existing::resume &&
          holds_ended_work(members_[k].file, members_[k].is_limit ? accuracy_ : std::nullopt);
      (ranks_.any(is_over) ? ended : pending).push_back(k);
    }
    std::ranges::stable_sort(pending, std::greater(), [&](Index k) { return rough_cost(grid_[k].config); });
    const bool may_overlap = is_in_memory_ || store_is_thread_safe();
    if (!may_overlap && thread_count() > 1)
      note("this HDF5 is not thread-safe, so the runs are made one after another");
    // Each run checks that it fits in the whole of the GPU's memory, so it must have the GPU to itself.
    const bool uses_gpu = std::ranges::any_of(grid_, cuda::asks_for_gpu, &GridPoint::config);
    run_group(ended, true, may_overlap);
    run_group(pending, false, may_overlap && !uses_gpu);
  }

  const std::vector<SweepMember>& members() const { return members_; }
  const std::vector<char>& has_run() const { return has_run_; }

 private:
  // Where runs and limits are mixed, a key that only one kind reads is not idle.
  void mute_keys_of_one_kind() {
    for (const GridPoint& point : grid_) {
      Config other_kind = point.config;
      other_kind.limit.is_sought = !point.config.limit.is_sought;
      const std::vector<std::string> of_both = idle_keys(other_kind);
      for (const std::string& text : idle_keys(point.config)) {
        if (std::ranges::count(of_both, text) == 0) notes_.insert(text);
      }
    }
  }

  void run_group(const std::vector<Index>& group, bool had_ended, bool may_overlap) {
    const std::vector<Index> own = dealt_members(std::ssize(group), ranks_);
    std::vector<std::string> reports(group.size());
    ranks_.apart(monitor_.stop, [&](const std::atomic<bool>* stop) {
      for_each_member(std::ssize(own), may_overlap, [&](Index k) {
        if (!had_ended && stop != nullptr && *stop) return;
        const Index index = group[own[k]];
        run_member(index, had_ended, stop);
        const SweepMember& member = members_[index];
        reports[own[k]] = std::string{static_cast<char>(member.status), static_cast<char>(member.was_skipped),
                                      has_run_[index]} +
                          member.reason;
      });
    });
    for (std::size_t k = 0; k < group.size(); ++k) {
      const std::string report = std::ranges::max(ranks_.gather(reports[k]));
      if (report != reports[k]) adopt(group[k], report);
    }
  }

  // Of a member that another rank ran.
  void adopt(Index index, const std::string& report) {
    SweepMember& member = members_[index];
    member.status = static_cast<Status>(report[0]);
    member.was_skipped = report[1] != 0;
    has_run_[index] = report[2];
    member.reason = report.substr(3);
    announce(member);
  }

  // A member that has ended goes through run() or limit() too, which check that its file holds this very run.
  void run_member(Index index, bool had_ended, const std::atomic<bool>* stop) {
    SweepMember& member = members_[index];
    const Config& config = grid_[index].config;
    try {
      const bool has_output =
          member.is_limit ? make_limit(config, member, stop) : make_run(config, member, stop);
      has_run_[index] = has_output ? 1 : 0;
      member.was_skipped = had_ended;
      // The table must not depend on which sweep did the work.
      if (is_complete(member.status)) member.reason.clear();
      if (member.status == Status::inexact && !is_in_memory_)
        member.reason = OutputFile(member.file).text("/solver/reason");
    } catch (const std::exception& error) {
      member.status = Status::failed;
      member.reason = error.what();
    }
    announce(member);
  }

  // These give the member its status and reason, and return whether it has an output.
  bool make_run(const Config& config, SweepMember& member, const std::atomic<bool>* stop) {
    Monitor monitor;
    monitor.note = [this](const std::string& text) { note(text); };
    monitor.stop = stop;
    if (leaves_target_unsaid(config.data)) {
      monitor.described = [this](const Data& data, const auto&... /*the rest*/) {
        note("the data has " + describe_columns(data.encoding));
      };
    }
    RunInMemory made = is_in_memory_ ? run_in_memory(config, monitor)
                                     : RunInMemory{run(config, member.file, existing_, monitor), {}};
    member.run = std::move(made.file);
    member.status = made.summary.status;
    member.reason = made.summary.reason;
    return made.summary.progress.frames > 0;
  }

  bool make_limit(const Config& config, SweepMember& member, const std::atomic<bool>* stop) {
    LimitMonitor monitor;
    monitor.note = [this](const std::string& text) { note(text); };
    monitor.stop = stop;
    const double accuracy = accuracy_.value();
    LimitInMemory made = is_in_memory_
                             ? limit_in_memory(config, accuracy, monitor)
                             : LimitInMemory{limit(config, accuracy, member.file, existing_, monitor), {}};
    member.limit = std::move(made.file);
    member.status = made.summary.status;
    member.reason = made.summary.reason;
    return !made.summary.levels.empty();
  }

  void announce(const SweepMember& member) {
    const std::lock_guard lock(mutex_);
    ++ended_;
    if (monitor_.ended) monitor_.ended(member, ended_, std::ssize(members_));
  }

  // Members mostly give the same notes, so each is shown once.
  void note(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (notes_.insert(text).second && monitor_.note) monitor_.note(text);
  }

  const Communicator& ranks_;
  const std::vector<GridPoint>& grid_;
  bool is_in_memory_;
  Existing existing_;
  const SweepMonitor& monitor_;
  std::optional<double> accuracy_;
  std::vector<SweepMember> members_;
  std::vector<char> has_run_;  ///< Not vector<bool>, whose items threads cannot set independently.
  std::mutex mutex_;
  std::set<std::string> notes_;
  Index ended_ = 0;
};

}  // namespace

SweepSummary sweep(const Config& config, const std::vector<SweepAxis>& axes, const fs::path& folder,
                   Existing existing, const SweepMonitor& monitor, std::optional<double> accuracy) {
  return sweep(Communicator::alone(), config, axes, folder, existing, monitor, accuracy);
}

SweepSummary sweep(const Communicator& ranks, const Config& config, const std::vector<SweepAxis>& axes,
                   const fs::path& folder, Existing existing, const SweepMonitor& monitor,
                   std::optional<double> accuracy) {
  const std::vector<GridPoint> grid = usable_grid(ranks, config, axes, accuracy);
  if (std::error_code unreadable; fs::exists(folder, unreadable) && !fs::is_directory(folder, unreadable)) {
    throw InputError(fmt::format("{}: it is a file, and a sweep writes a folder", folder.string()));
  }
  const fs::path table = output_target(folder / "summary.csv");
  for (const GridPoint& point : grid) refuse_to_overwrite_inputs(point.config, table);
  if (existing != Existing::replace && !is_replaceable_table(table)) {
    throw InputError(
        fmt::format("{}: it is not a sweep's table; choose another folder, or replace it with {}",
                    table.string(), parameter("replace")));
  }
  const auto lock = lock_output(ranks, table);

  Sweep work(ranks, grid, folder, existing, monitor, accuracy);
  work.run_all();
  SweepSummary summary{overall_status(work.members()), work.members(), table};
  summary.table_is_kept = ranks.any(ranks.is_lead() && should_keep_table(summary, work.has_run(), existing));
  if (ranks.is_lead() && !summary.table_is_kept)
    write_table(table, table_text(axes, summary, work.has_run(), accuracy.has_value()));
  return summary;
}

SweepSummary sweep_in_memory(const Config& config, const std::vector<SweepAxis>& axes,
                             const SweepMonitor& monitor, std::optional<double> accuracy) {
  const std::vector<GridPoint> grid = usable_grid(Communicator::alone(), config, axes, accuracy);
  Sweep work(Communicator::alone(), grid, std::nullopt, Existing::replace, monitor, accuracy);
  work.run_all();
  SweepSummary summary{overall_status(work.members()), work.members(), {}};
  summary.table_text = table_text(axes, summary, work.has_run(), accuracy.has_value());
  return summary;
}

}  // namespace rhoflow
