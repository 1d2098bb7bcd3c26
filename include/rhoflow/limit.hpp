#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/kernel.hpp"
#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"
#include "rhoflow/verify.hpp"

namespace rhoflow {

/// One level of the search for a limit: a set of replicates of one width. An error is the root mean square
/// over the points of the 95% half-width of f, in the frame where that is largest, relative to the root mean
/// square of the target. With training rows it is the worse of that at the kernel points and that at fresh
/// points.
struct LimitLevel {
  Index width = 0;       ///< The particles or neurons; the spectral solver's angles; 0 for a closed form.
  Index replicates = 0;  ///< The number of runs from independent starts.
  double tolerance = 0;  ///< The tolerance of their time stepping.
  double error = 0;      ///< From the three parts below together.
  double scatter = 0, bias = 0, stepping = 0;  ///< Its parts from the replicates, the width and the steps.
  double seconds = 0;                          ///< The wall time.
  /// Set only for LimitMonitor::planned: the forecast seconds from this level's start until the accuracy is
  /// reached. NaN if there is no forecast, and infinite if no allowed width would reach it.
  double seconds_to_finish = std::numeric_limits<double>::quiet_NaN();
};

/// How the caller watches and stops `limit`. Callbacks are made on the calling thread.
struct LimitMonitor {
  Notes note;  ///< Gets remarks that do not stop the work.
  /// Called before each level, with its size and forecast seconds (which may be NaN at first), and no errors.
  std::function<void(const LimitLevel&)> planned;
  /// Called after each level. The level has been saved, unless the last save was under a second ago.
  std::function<void(const LimitLevel&)> measured;
  /// Once this is true the work in flight is dropped, and the last saved level stands.
  const std::atomic<bool>* stop = nullptr;
};

/// How `limit` ended. The curves are in the file.
struct LimitSummary {
  Status status = Status::running;  ///< `finished` only if the accuracy was reached.
  std::string reason;               ///< Why the search stopped.
  std::vector<LimitLevel> levels;   ///< The last is the answer. If there is none, nothing was written.
  double rate = 0;                  ///< The fitted p of error ∝ width^(−p); NaN with one level.
  double time = 0;                  ///< The end of the run.
  double loss = 0, loss_error = 0;  ///< The limit's loss then, and its 95% half-width.
  /// What a reader of the numbers should know, such as the symmetry that was used.
  std::vector<std::string> remarks{};
};

/// Computes the infinite-width limit of a run into the HDF5 file `output`, until the last level's error is
/// within `accuracy` or `limit.max_seconds` runs out. `Existing::resume` goes on from the file's last level,
/// to any accuracy. Throws InputError before anything is written, or StorageError.
LimitSummary limit(Config config, double accuracy, const std::filesystem::path& output,
                   Existing existing = Existing::refuse, const LimitMonitor& monitor = {});

/// limit() for a problem that the caller has made. Its start gives only the dimension: the starts come from
/// `config`, as do the solver and output keys.
LimitSummary limit(Config config, const Problem& problem, double accuracy,
                   const std::filesystem::path& output, Existing existing = Existing::refuse,
                   const LimitMonitor& monitor = {});

/// The summary of a file that `limit` wrote.
LimitSummary read_limit(const std::filesystem::path& file);
LimitSummary read_limit(const OutputFile& stored);

/// What predict_limit() found, in the user's units. With several outputs, each row's values lie in turn.
struct LimitPrediction {
  Vector values, errors;  ///< The errors are 95% half-widths, for width and time stepping.
};

/// f of a limit at any inputs, which are as for predict(), and at any time: by default the end. It comes from
/// the stored measure. If the file has none, its last two levels are run again, ignoring `limit.max_seconds`.
LimitPrediction predict_limit(const OutputFile& file, const Matrix& inputs, std::optional<double> time = {});

/// What limit_kernel() found.
struct LimitKernel {
  Matrix values, errors;  ///< The errors are 95% half-widths.
};

/// kernel_matrix() for a limit. At a kernel frame and the limit's own points it is the stored matrix, and
/// otherwise it comes from the stored measure.
LimitKernel limit_kernel(const OutputFile& file, const std::string& name, const KernelOptions& options = {});

/// verify() for a limit. It checks the laws of the flow on each replicate of the stored measure and reports
/// the worst, and checks that the stored estimates agree with that measure.
Verification verify_limit(const OutputFile& file, const std::vector<std::string>& required = {});

}  // namespace rhoflow
