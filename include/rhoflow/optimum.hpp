#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// What is known of the optimum over networks of all widths. docs/guides/optimum.md defines it.
struct Bracket {
  /// "objective" for J*, with weight decay. Without, "norm" for the least Barron norm of an interpolant, or
  /// under the logistic loss "margin" for the largest margin at unit norm.
  std::string quantity;
  /// Both are proved, with rounding allowed for. The network attains the upper one, or for a margin the
  /// lower.
  double lower = 0, upper = std::numeric_limits<double>::infinity();
  /// What the dual bound would be if the search had found the global maximum of |Φ|. It is not proved.
  double estimate = 0;
  Index neurons = 0;   ///< The width of the network.
  Index rounds = 0;    ///< The rounds of adding neurons.
  double seconds = 0;  ///< The wall time.

  /// (upper − lower)/upper
  double gap() const;
  /// The bounds in a line of text, each rounded outwards.
  std::string describe() const;
};

/// The options of optimum(). Callbacks are made on the calling thread.
struct OptimumOptions {
  double gap = 1e-6;  ///< The relative width of the bracket to reach.
  /// The run file to write. Without one the network stays in memory.
  std::optional<std::filesystem::path> output{};
  bool replace = false;  ///< Whether an existing output may be replaced.
  Notes note{};          ///< Gets remarks that do not stop the work.
  /// Gets each forecast of the proof's cost, and a line of progress after every piece of work.
  Notes forecast{}, progress{};
  /// Once this is true the work ends, with the best network and bracket so far.
  const std::atomic<bool>* stop = nullptr;
};

/// What optimum() found.
struct Optimum : Bracket {
  /// `finished` if the gap was reached; otherwise `budget`, `interrupted`, or `inexact` if rounding errors
  /// prevent so narrow a bracket.
  Status status = Status::running;
  std::string reason{};
  /// The network, as a run that ends at t = 0. Absent if the work was stopped before the data was read.
  std::optional<RunFile> run{};

  /// Whether the bracket is as narrow as was asked.
  bool is_certified() const { return status == Status::finished; }
};

/// Brackets the optimum of a run's data and objective, for a homogeneous σ on a sample, within
/// `solver.max_seconds`. Throws InputError before anything is written, or StorageError.
Optimum optimum(Config config, const OptimumOptions& options = {});

}  // namespace rhoflow
