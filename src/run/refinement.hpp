#pragma once

#include <optional>
#include <string>

#include "rhoflow/accuracy.hpp"
#include "support/archive.hpp"

namespace rhoflow {

/// One integration of a run from t = 0, and what came of those before it.
struct Pass {
  double tolerance = 0;  ///< That its solver is given.
  Index index = 0;
  double most_work = HUGE_VAL;    ///< For this and all later passes.
  double hoped_error = HUGE_VAL;  ///< What it should get below, if errors fall with the tolerance.
  double longest_reliable = 0;
  Index futile_passes = 0;  ///< The latest ones, which bettered neither of those two.
  bool must_end = false;    ///< A tighter pass was begun before this one had ended, and came to nothing.

  void serialise(Archive& archive);
};

/// Whether the frames so far show that a pass will be refined, and by how much.
bool has_clearly_missed(const Accuracy& accuracy);

/// What follows a pass whose frames do not all hold: a tighter one, or else why there is none.
struct Refinement {
  std::optional<Pass> next;
  std::string obstacle;
};

/// `work` is what the pass took, and `least_work` is too little to be worth saving.
Refinement refine(const Pass& pass, const Accuracy& accuracy, double work, double least_work,
                  bool steps_over_kinks);

/// The obstacle when a tighter pass runs out of its `most_work`.
std::string refinement_too_dear();

}  // namespace rhoflow
