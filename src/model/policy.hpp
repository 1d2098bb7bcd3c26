#pragma once

#include "model/model.hpp"

// What a run does where the user has not said: its tolerance, method and precision, how it checks itself, and
// what it may spend. Each rule is a formula in sizes and counted work, and never a timing, so a run can be
// repeated and resumed. docs/methods/solvers.md and accuracy.md describe the rules.
namespace rhoflow {

/// Costs, in multiplications. Two cores do about 5e10 in a second.
namespace budget {
/// Not worth saving. Below it a run keeps the exact balance, a strict companion and whole passes.
inline constexpr double trifling = 5e9;
/// Enough of a run for its pace to foretell the rest.
inline constexpr double telling = 2e10;
/// For a strict companion where one wrong turn at a kink can change f by many tolerances.
inline constexpr double of_vigilance = 3e11;
/// A run that is forecast to be excessive gets a default tolerance that makes it comfortable.
inline constexpr double comfortable = 3e12, excessive = 1e13;
/// All the tighter passes of a run may cost this many times its first.
inline constexpr double passes_per_first = 30;
}  // namespace budget

/// The second integration against which a run's error is measured.
struct Companion {
  double tolerance = 0;
  Precision precision = Precision::full;
  double gap_per_error = 1;  ///< Above 1 for a looser companion, whose own error is most of the gap.
  double margin = 1;         ///< On the gap, for the part of the error that the companion shares.
  Index few_steps = 3;       ///< If the run lands on frames with up to this many between, it takes more.

  bool operator==(const Companion&) const = default;
};

struct SolverPlan {
  SolverSettings solver;
  /// Whether the method takes its steps across the model's kinks. Its work then grows as 1/tolerance.
  bool steps_over_kinks = false;
  /// The strict one serves until it has done `strict_work` evaluations of the velocity, which may be 0.
  Companion strict{}, cheap{};
  double strict_work = 0;
};

/// The plan for the keys as they stand. Only the precision depends on the device, which may change when a run
/// is resumed.
SolverPlan plan_solver(const Config& config, const Model& model);

/// Gives a run that asks for no tolerance the loosest default that it needs, and notes one that is looser
/// than usual. It may try the run for some hundredths of a second.
void settle_tolerance(Config& config, const Model& model, const Notes& notes);

/// Whether settle_tolerance() could have given this tolerance, in this version or an earlier one.
bool may_be_default_tolerance(double tolerance, const Config& config, const Model& model);

}  // namespace rhoflow
