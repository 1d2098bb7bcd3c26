#pragma once

#include <optional>
#include <string>

#include "rhoflow/accuracy.hpp"
#include "support/archive.hpp"

namespace rhoflow {

/// One integration of a run from t = 0, with what the earlier passes achieved.
struct Pass {
  double tolerance = 0;  ///< The solver's tolerance in this pass.
  Index index = 0;
  double most_work = HUGE_VAL;     ///< The work budget of this and all later passes together.
  double target_error = HUGE_VAL;  ///< The error to get below, for this pass to count as progress.
  double longest_reliable = 0;     ///< The largest reliable_until() of the earlier passes.
  /// The number of consecutive passes that neither got below `target_error` nor raised `longest_reliable`.
  Index futile_passes = 0;
  /// This pass was suspended for a tighter one that failed, so it must now run to its end.
  bool must_end = false;

  void serialise(Archive& archive);
};

/// Whether the frames so far already show that the pass must be refined, and by what factor.
bool has_clearly_missed(const Accuracy& accuracy);

/// What follows a pass whose error exceeds the bound: a tighter pass, or the reason why there is none.
struct Refinement {
  std::optional<Pass> next;
  std::string obstacle;
};

/// `work` is what the pass took. The budget of the later passes is a multiple of the first's work, or of
/// `least_work` if that is more.
Refinement refine(const Pass& pass, const Accuracy& accuracy, double work, double least_work,
                  bool steps_over_kinks);

/// The reason to give when refinement exceeds its work budget.
std::string refinement_too_costly();

}  // namespace rhoflow
