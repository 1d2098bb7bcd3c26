#pragma once

#include <string>
#include <string_view>

#include "rhoflow/problem.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// What is known of a run, which decides the checks that apply to it and their thresholds.
struct RunProperties {
  Flow flow;
  Scales scales;
  std::string method;
  double tolerance = 0, stationary_tolerance = 0;
  /// At each frame: the time, the accepted steps and the largest |Φ|. NaN if not stored.
  Vector times{}, steps{}, peaks{};
  bool has_fixed_step = false;
  bool takes_plain_steps = false;  ///< Without batches or momentum.
  bool keeps_balance = false;      ///< The solver does, by construction.
  bool lands_on_kinks = false;
  bool has_kinks = false;
  Index balanced = 0, unbalanced = 0;  ///< Particles, at the start.
  bool claims_rest = false;            ///< The run ended as stationary.
  bool is_at_rest = false;             ///< Its last frame is found to be; the caller sets this.
};

RunProperties properties_of(const RunFile& file, const Problem& problem);

/// Whether particle j has θ/√b = ±|Θ|/√a ≠ 0, to rounding, where a and b are the rates.
bool is_balanced(const Flow& flow, const Particles& particles, Index j);

/// The first hypothesis of the named check that the run does not meet, or "".
std::string unmet_hypothesis(std::string_view check, const RunProperties& run);

}  // namespace rhoflow
