#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"

// What the learned kernel is good for. docs/adaptive-kernels.md has the formulas. Errors are in the flow's
// units, as the losses in a run's file are.
namespace rhoflow {

/// How one predictor does. A loss is half the mean square error.
struct Score {
  std::string predictor;  ///< "K_0", "H_0", "K_outer_0", "K", "H", "K_outer" or "network"
  double train_loss = 0, test_loss = 0;
  std::optional<Index> rank{};  ///< Of a kernel.
  std::string reason{};         ///< Why the losses are NaN, if they are.
};

struct CompareOptions {
  std::optional<double> time{};   ///< Of the learned kernels; by default the last frame.
  std::optional<double> ridge{};  ///< By default the run's κ. 0 is ridgeless.
};

struct Comparison {
  double time = 0, ridge = 0;
  std::vector<Score> scores;
};

/// Regression with the kernels of the start, and with the learned ones, on a run with test rows.
Comparison compare_kernels(const RunFile& file, const CompareOptions& options = {});

/// Dou and Liang's Proposition 4.2. Each term is a squared norm over the Gaussian population.
struct Decomposition {
  double representation = 0, approximation = 0, variance = 0, bias = 0;
  double variance_factor = 0;  ///< E |H(X,X)⁺ H(X,x)|², which `variance` includes.
  double ridgeless_error = 0;  ///< The true error of ridgeless regression with the sampled run's kernel.
  double network_error = 0;    ///< The true error of the sampled run's network.
  Index sampled_rank = 0, population_rank = 0;

  double sum() const { return representation + approximation + variance + bias; }
};

/// From the last frames of two runs with the same teacher, start and flow.
Decomposition decompose_error(const RunFile& sampled, const RunFile& population);

/// Where the flow came to rest at one weight decay.
struct DecayStage {
  double weight_decay = 0;
  std::filesystem::path file;
  Summary summary;
  double loss = 0, test_loss = 0;
  /// The rms difference of f from ridgeless regression with its own kernel, at unseen inputs, over rms y.
  double ridgeless_gap = 0;
  Index rank = 0;
  double max_potential = 0;
};

struct AnnealOptions {
  std::vector<double> weight_decays;  ///< Positive and decreasing.
  std::filesystem::path folder;       ///< Gets a run's file for each, and the particles that start it.
  Existing existing = Existing::refuse;
  std::function<void(const DecayStage&)> staged{};
};

/// Proposition 4.1: runs to rest at each weight decay in turn, each from where the one before ended. A stage
/// that stops short is the last.
std::vector<DecayStage> anneal(Config config, const AnnealOptions& options, const Monitor& monitor = {});

}  // namespace rhoflow
