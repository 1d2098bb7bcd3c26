#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Eigenvalues at or below this share of the largest count as 0, in ranks and pseudo-inverses.
inline constexpr double default_cutoff = 1e-10;

/// The options of predict().
struct PredictOptions {
  /// "network" is f itself. With the learned kernel k, which is K_outer unless the outer layer is frozen,
  /// "ridge" is k(x,X) (k(X,X) + nκ I)⁻¹ y and "ridgeless" is k(x,X) k(X,X)⁺ y.
  std::string method = "network";
  std::optional<double> time{};    ///< By default the end. It may lie between frames.
  std::optional<double> ridge{};   ///< For "ridge": κ, in place of the run's weight decay.
  std::optional<double> cutoff{};  ///< For "ridgeless": in place of `default_cutoff`.
  /// `key=value` for the keys that say how to read the inputs, such as "data.header=true".
  std::vector<std::string> overrides{};
};

/// What predict() found.
struct Prediction {
  Vector values;                     ///< In the user's units. NaN for a row that `data.missing` drops.
  double time = 0;                   ///< The time of the weights.
  std::vector<std::string> notes{};  ///< Remarks, such as that the run is not reliable at this time.
  /// For "ridge" and "ridgeless": the name of the kernel, its rank on the training rows, and the cutoff.
  std::string kernel{};
  Index rank = 0;
  double cutoff = 0;

  Index outputs = 1;  ///< `values` holds this many for each row in turn.
};

/// Predicts at the rows of `inputs`, which have the run's input columns in its order, in the user's units and
/// without the bias. Throws InputError.
Prediction predict(const RunFile& file, const Matrix& inputs, const PredictOptions& options = {});

/// predict() for a table on disk. Its columns are matched by name if it and the run's data have a header.
Prediction predict(const RunFile& file, const std::filesystem::path& inputs,
                   const PredictOptions& options = {});

/// The rows of such a table, as predict() and predict_limit() take them. `overrides` are PredictOptions'.
Matrix read_new_inputs(const OutputFile& file, const std::filesystem::path& inputs,
                       const std::vector<std::string>& overrides = {}, const Notes& notes = {});

/// For inputs whose columns have these names: the place of each of the run's inputs among them.
std::vector<Index> input_columns(const OutputFile& file, const std::vector<std::string>& names);

/// The frame nearest to `time`, or the last. Throws InputError for a time outside the run.
Index nearest_frame(const RunFile& file, std::optional<double> time);

}  // namespace rhoflow
