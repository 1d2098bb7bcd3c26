#pragma once

#include "rhoflow/problem.hpp"
#include "support/archive.hpp"

namespace rhoflow {

struct Step {
  double size;
  double end;
};

/// The step that an adaptive method would like next, bent so as to land on frames.
class StepSize {
 public:
  /// Starts well below the fastest time scale that these particles can have.
  StepSize(const Problem& problem, ParticleView particles);

  /// Throws SolverFailure once rejections have made the step too small to advance the clock.
  Step next(double time, double limit) const;

  /// After an attempt at `tried`, whose error suggests a step `factor` times as long.
  void adjust(const Step& tried, double factor);

  void exchange(Archive& archive) { archive("wanted_step", wanted_); }

 private:
  double wanted_;
  double least_;
};

}  // namespace rhoflow
