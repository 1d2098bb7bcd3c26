#include "rhoflow/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"
#include "run/same_run.hpp"
#include "store/thread_safety.hpp"
#include "store/writer_lock.hpp"
#include "support/members.hpp"
#include "sweep/grid.hpp"
#include "sweep/summary_table.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

bool has_ended(const fs::path& file) {
  try {
    std::error_code unreadable;
    return fs::exists(file, unreadable) && is_complete(OutputFile(file).status());
  } catch (const InputError&) {
    return false;  // Its own run will say what is wrong with it.
  }
}

// Good enough to keep a long member from starting last.
double rough_cost(const Config& config) {
  const auto width = static_cast<double>(config.particles.count);
  const double rows = config.data.rows ? static_cast<double>(*config.data.rows) : config.data.samples;
  return width * (config.is_population() ? width : rows) * static_cast<double>(config.data.dim.value_or(1));
}

Status overall_status(const std::vector<SweepMember>& members) {
  for (const Status status : {Status::interrupted, Status::failed, Status::budget}) {
    if (std::ranges::count(members, status, &SweepMember::status) > 0) return status;
  }
  return Status::finished;
}

class Sweep {
 public:
  Sweep(const std::vector<GridPoint>& grid, const fs::path& folder, Existing existing,
        const SweepMonitor& monitor)
      : grid_(grid), existing_(existing), monitor_(monitor), has_run_(grid.size(), 0) {
    for (const GridPoint& point : grid)
      members_.push_back({.values = point.values, .file = folder / point.file_name, .reason = "not started"});
  }

  void run_all() {
    // Apart, so that a last few unfinished members get all the threads.
    std::vector<Index> ended, pending;
    for (Index k = 0; k < std::ssize(grid_); ++k)
      (existing_ == Existing::resume && has_ended(members_[k].file) ? ended : pending).push_back(k);
    std::ranges::stable_sort(pending, std::greater(), [&](Index k) { return rough_cost(grid_[k].config); });
    const bool may_overlap = store_is_thread_safe();
    if (!may_overlap && thread_count() > 1) note("this HDF5 is not thread-safe, so the members run in turn");
    for_each_member(std::ssize(ended), may_overlap, [&](Index k) { run_member(ended[k], true); });
    for_each_member(std::ssize(pending), may_overlap, [&](Index k) { run_member(pending[k], false); });
  }

  const std::vector<SweepMember>& members() const { return members_; }
  const std::vector<char>& has_run() const { return has_run_; }

 private:
  // A member that has ended goes through run() too, which checks that its file holds this very run.
  void run_member(Index index, bool had_ended) {
    if (!had_ended && monitor_.stop != nullptr && *monitor_.stop) return;
    SweepMember& member = members_[index];
    Monitor monitor;
    monitor.note = [this](const std::string& text) { note(text); };
    monitor.stop = monitor_.stop;
    try {
      const Summary summary = run(grid_[index].config, member.file, existing_, monitor);
      member.status = summary.status;
      member.was_skipped = had_ended;
      // The table must not depend on which sweep did the work.
      member.reason = is_complete(summary.status) ? "" : summary.reason;
      has_run_[index] = summary.progress.frames > 0 ? 1 : 0;
    } catch (const std::exception& error) {
      member.status = Status::failed;
      member.reason = error.what();
    }
    const std::lock_guard lock(mutex_);
    ++ended_;
    if (monitor_.ended) monitor_.ended(member, ended_, std::ssize(members_));
  }

  // Members mostly have the same things to say.
  void note(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (notes_.insert(text).second && monitor_.note) monitor_.note(text);
  }

  const std::vector<GridPoint>& grid_;
  Existing existing_;
  const SweepMonitor& monitor_;
  std::vector<SweepMember> members_;
  std::vector<char> has_run_;  ///< Not bits, which threads could not set apart.
  std::mutex mutex_;
  std::set<std::string> notes_;
  Index ended_ = 0;
};

}  // namespace

SweepSummary sweep(const Config& config, const std::vector<SweepAxis>& axes, const fs::path& folder,
                   Existing existing, const SweepMonitor& monitor) {
  const std::vector<GridPoint> grid = make_grid(config, axes);
  if (std::error_code unreadable; fs::exists(folder, unreadable) && !fs::is_directory(folder, unreadable)) {
    throw InputError(fmt::format("{}: it is a file, and a sweep writes a folder", folder.string()));
  }
  const fs::path table = output_target(folder / "summary.csv");
  for (const GridPoint& point : grid) refuse_to_overwrite_inputs(point.config, table);
  if (existing != Existing::replace && !is_replaceable_table(table)) {
    throw InputError(fmt::format(
        "{}: it is not a sweep's table; choose another folder, or replace it with --force", table.string()));
  }
  const WriterLock lock(table);

  Sweep work(grid, folder, existing, monitor);
  work.run_all();
  SweepSummary summary{overall_status(work.members()), work.members(), table};
  write_table(axes, summary, work.has_run());
  return summary;
}

}  // namespace rhoflow
