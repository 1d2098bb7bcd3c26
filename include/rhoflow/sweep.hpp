#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// A key, and the values that it takes, each spelt as for `--set`.
struct SweepAxis {
  std::string key;
  std::vector<std::string> values;
  /// If true it is zipped with the axis before it, and adds no dimension to the grid.
  bool is_tied = false;
  /// If not empty, `key` is the name of an array, such as "particles", and `values` only label these.
  std::vector<std::shared_ptr<const HeldArray>> arrays{};
};

/// Reads `key=a,b,c`. Commas within quotes or brackets belong to a value. Throws InputError.
SweepAxis parse_axis(const std::string& text);

/// The run or the limit at one point of the grid.
struct SweepMember {
  std::vector<std::string> values;      ///< One for each axis.
  std::filesystem::path file;           ///< Its output, which is named after those values.
  Status status = Status::interrupted;  ///< `interrupted` also if it never started.
  std::string reason;                   ///< Why it stopped short, or is inexact.
  bool was_skipped = false;             ///< An earlier sweep had finished it.
  std::optional<RunFile> run{};         ///< In a sweep in memory, where `file` is only a name.
  std::optional<OutputFile> limit{};    ///< The same in a sweep of limits.
  bool is_limit = false;                ///< Otherwise it is a run.
};

/// How the caller watches and stops a sweep. Callbacks come one at a time, but on any of its threads.
struct SweepMonitor {
  Notes note;  ///< Gets remarks that do not stop the sweep.
  /// Called as each member ends, with the number that have ended and the number that there are.
  std::function<void(const SweepMember&, Index ended, Index members)> ended;
  /// Once this is true the members in flight stop resumably, and no more start.
  const std::atomic<bool>* stop = nullptr;
};

/// How a sweep ended.
struct SweepSummary {
  /// `finished` if every member is complete; otherwise `interrupted`, `failed` or `budget`, in that order.
  Status status = Status::running;
  std::vector<SweepMember> members;  ///< The last axis varies fastest.
  std::filesystem::path table;       ///< The summary CSV.
  /// Members were refused, so an earlier sweep's table was left as it was, and does not list `members`.
  bool table_is_kept = false;
  std::string table_text{};  ///< In a sweep in memory: what the CSV would hold.
};

/// Runs `config` at every combination of the axes' values, into one file each in `folder`, and writes
/// summary.csv there. `Existing::resume` skips finished members and resumes the others. A bad key or value
/// is an InputError before any work; a member that fails later does not stop the rest. With an
/// `accuracy` each member is not a run but its limit(), to that accuracy. If `particles.count` or
/// `network.hidden` has the value "inf" among others, only the members with that value are limits.
SweepSummary sweep(const Config& config, const std::vector<SweepAxis>& axes,
                   const std::filesystem::path& folder, Existing existing = Existing::resume,
                   const SweepMonitor& monitor = {}, std::optional<double> accuracy = {});

/// sweep() without files: every member is as run_in_memory() or limit_in_memory() makes it.
SweepSummary sweep_in_memory(const Config& config, const std::vector<SweepAxis>& axes,
                             const SweepMonitor& monitor = {}, std::optional<double> accuracy = {});

}  // namespace rhoflow
