#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"

// Compares regression in the learned kernel with the network and with the initial kernels, after Dou and
// Liang (2019). docs/guides/predict.md has the formulas. Errors are in the flow's units, as the losses in a
// run's file are.
namespace rhoflow {

/// The losses of one predictor. A loss is half the mean square error.
struct Score {
  std::string predictor;                 ///< "K_0", "H_0", "K_outer_0", "K", "H", "K_outer" or "network"
  double train_loss = 0, test_loss = 0;  ///< On the run's training and test rows.
  std::optional<Index> rank{};           ///< The rank of a kernel on the training rows.
  std::string reason{};                  ///< Why the losses are NaN, if they are.
};

/// The options of compare_kernels().
struct CompareOptions {
  std::optional<double> time{};   ///< The time of the learned kernels; by default the end.
  std::optional<double> ridge{};  ///< The penalty κ, of which 0 is ridgeless; by default the run's.
};

/// What compare_kernels() found.
struct Comparison {
  double time = 0, ridge = 0;  ///< The options, with their defaults filled in.
  std::vector<Score> scores;
};

/// Scores regression with the kernels of the start, and with the learned ones, beside the network. Throws
/// InputError unless the run has two layers, the squared loss and test rows.
Comparison compare_kernels(const RunFile& file, const CompareOptions& options = {});

/// The four terms of Dou and Liang's Proposition 4.2, whose sum bounds `ridgeless_error` up to a constant.
/// Each is a squared norm over the Gaussian population.
struct Decomposition {
  /// The terms, which docs/guides/predict.md defines.
  double representation = 0, approximation = 0, variance = 0, bias = 0;
  double variance_factor = 0;  ///< E |k(X,X)⁺ k(X,x)|² for k = K_outer, which `variance` includes.
  double ridgeless_error = 0;  ///< The true error of ridgeless regression with the sampled run's kernel.
  double network_error = 0;    ///< The true error of the sampled run's network.
  Index sampled_rank = 0, population_rank = 0;  ///< The ranks of the two runs' kernels on the rows.

  double sum() const { return representation + approximation + variance + bias; }
};

/// The decomposition for the last frames of a run on a Gaussian sample and a run on the population. Throws
/// InputError unless they have the same teacher, start and flow.
Decomposition decompose_error(const RunFile& sampled, const RunFile& population);

/// Where the flow came to rest at one weight decay.
struct DecayStage {
  double weight_decay = 0;
  std::filesystem::path file;  ///< The output of this stage's run.
  Summary summary;
  double loss = 0, test_loss = 0;  ///< Those of its last frame.
  /// The rms difference of f from ridgeless regression with its own kernel, at unseen inputs, over rms y.
  double ridgeless_gap = 0;
  Index rank = 0;            ///< The rank of that kernel on the training rows.
  double max_potential = 0;  ///< The largest |Φ| that was found on the unit sphere.
};

/// The options of anneal().
struct AnnealOptions {
  std::vector<double> weight_decays;     ///< Positive and decreasing.
  std::filesystem::path folder;          ///< Receives each stage's run file and starting particles.
  Existing existing = Existing::refuse;  ///< What to do with a stage's file that exists.
  std::function<void(const DecayStage&)> staged{};  ///< Called after each stage.
};

/// Dou and Liang's Proposition 4.1: runs to rest at each weight decay in turn, each from where the one before
/// ended. It stops after a stage that does not complete.
std::vector<DecayStage> anneal(Config config, const AnnealOptions& options, const Monitor& monitor = {});

}  // namespace rhoflow
