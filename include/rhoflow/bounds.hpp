#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rhoflow/run_file.hpp"

// Evaluates generalisation bounds for one run. docs/guides/bounds.md has the formulas. All values are in the
// flow's units, as the losses in a run's file are.
namespace rhoflow {

/// The options of measure_bounds().
struct BoundsOptions {
  std::optional<double> time{};  ///< The time of the network; by default the end.
  /// The number of random sign patterns. If n rows have at most this many patterns, all 2ⁿ are enumerated.
  Index draws = 100;
  Index seed = 0;                ///< The seed of those signs.
  double delta = 0.05;           ///< The estimate holds with probability 1 − δ.
  std::optional<double> norm{};  ///< The target's Barron norm, if it is known.
};

/// The empirical Rademacher complexity of the networks with Σ μ |θ| |Θ| ≤ 1, for one norm of Θ.
struct Complexity {
  double value = 0;         ///< Found by search, so a lower bound unless Bounds::is_exact.
  double error = 0;         ///< The standard error of the mean over the draws.
  double contraction = 0;   ///< The upper bound that the contraction lemma gives on the same draws.
  double bound = 0;         ///< A closed-form bound on `contraction`; Bach's for the Barron ball.
  double network_norm = 0;  ///< The radius of the ball that holds the run's network.
};

/// The terms of the a priori estimate of E, Ma and Wu (2019), whose sum bounds `risk` up to a constant.
struct PriorEstimate {
  double norm = 0;          ///< The value used for the target's Barron norm.
  std::string norm_source;  ///< Where that came from: "given", "teacher" or "network".
  double penalty = 0;       ///< The run's path penalty as the theorem's λ.
  double approximation = 0, estimation = 0, confidence = 0;  ///< The three terms.
  double risk = 0;  ///< The mean square error on the test rows; NaN without them.

  double sum() const { return approximation + estimation + confidence; }
};

/// What measure_bounds() found.
struct Bounds {
  double time = 0;
  Index rows = 0, dim = 0, width = 0, draws = 0;  ///< n, d with the bias, m, and the sign patterns taken.
  bool is_exact = false;  ///< Whether each pattern's supremum is exact, as for d ≤ 2.
  Complexity barron;      ///< With |Θ|₁.
  Complexity euclidean;   ///< With |Θ|₂, the norm that weight decay penalises.
  double train_loss = 0, test_loss = 0;
  double gap_error = 0;                   ///< The standard error of the test loss.
  std::optional<PriorEstimate> estimate;  ///< For the squared loss.
  std::vector<std::string> notes;         ///< Where the run is outside the estimate's hypotheses.

  /// The test loss less the training loss.
  double gap() const { return test_loss - train_loss; }
  /// The tables that `rhoflow bounds` prints.
  std::string describe() const;
};

/// Measures the Rademacher complexity on a run's rows, and evaluates the bounds. Throws InputError unless the
/// run has two layers, a finite sample and a homogeneous activation.
Bounds measure_bounds(const RunFile& file, const BoundsOptions& options = {});

}  // namespace rhoflow
