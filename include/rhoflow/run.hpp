#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/status.hpp"

namespace rhoflow {

struct Problem;

/// Where a run stands.
struct Progress {
  double time = 0;
  double loss = 0;           ///< The training loss.
  Index steps = 0;           ///< The accepted steps so far.
  Index frames = 0;          ///< The frames that are stored so far.
  Index planned_frames = 0;  ///< The frames that there will be; 0 in a run to rest.
  double seconds = 0;        ///< The wall time of this call so far.
  Index pass = 0;            ///< How many times the run has begun again at a tighter tolerance.
};

/// One block of a network's weights, with the path and the shape that a frame of it has in the file.
struct StoredArray {
  std::string dataset;
  std::vector<Index> shape;
  Vector values;
};

/// How the caller watches and stops a run. Callbacks are made on the calling thread.
struct Monitor {
  Notes note;  ///< Gets remarks that do not stop the run.
  /// Called before the first step, with the data, a line that describes it and the network, and the method.
  std::function<void(const Data&, const std::string& description, const std::string& method)> described;
  /// Called before the first step too, in a run of two layers.
  std::function<void(const Problem&, const std::string& method)> started;
  /// Called after every step, accepted or not.
  std::function<void(const Progress&)> stepped;
  /// Called for every frame of two layers. A later `pass` replaces all the frames of those before it.
  std::function<void(const Progress&, const Particles&)> framed;
  /// Called for every frame of any other model, in the same way.
  std::function<void(const Progress&, std::vector<StoredArray>)> framed_arrays;
  /// Once this is true the step in flight is dropped, and the run ends as `interrupted`.
  const std::atomic<bool>* stop = nullptr;
};

/// What to do if the output exists: throw InputError, write it anew, or go on with it if it holds the same
/// run.
enum class Existing { refuse, replace, resume };

/// How a run ended. Its numbers are in the file.
struct Summary {
  Status status = Status::running;
  std::string reason;  ///< With the numbers, and a remedy if the run stopped short.
  Progress progress;
  bool can_resume = false;  ///< It stopped early, for a reason that need not recur on resuming.
  /// The largest measured error of f in any frame, relative to its size. NaN if it was not measured.
  double error = std::numeric_limits<double>::quiet_NaN();
  /// The last time up to which every frame's error is within error_bound(). NaN if it was not measured.
  double reliable_until = std::numeric_limits<double>::quiet_NaN();
};

/// Simulates into the HDF5 file `output`. A run that stops short returns, and its Summary says why. Throws
/// InputError before anything is written, or StorageError.
Summary run(Config config, const std::filesystem::path& output, Existing existing = Existing::refuse,
            const Monitor& monitor = {});

/// run() for a problem that the caller has made; `config` gives the solver and output keys.
Summary run(Config config, const Problem& problem, const std::filesystem::path& output,
            Existing existing = Existing::refuse, const Monitor& monitor = {});

/// The options of resume().
struct ResumeOptions {
  std::optional<double> until;          ///< A new end; infinite for a run to rest.
  std::optional<double> max_seconds;    ///< Stop again after this much wall time.
  std::optional<std::string> device{};  ///< In place of the run's own `solver.device`.
  Own own{};                            ///< The run's own model and observables, if it has any.
};

/// Finishes a run that stopped short, bit for bit as if it had not, or extends one that has ended. Throws
/// InputError or StorageError.
Summary resume(const std::filesystem::path& file, const ResumeOptions& options = {},
               const Monitor& monitor = {});

/// Sets the number of threads for later calls from this thread. It changes no result.
void set_threads(int count);

}  // namespace rhoflow
