#pragma once

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

struct Step {
  double size;
  double end;
};

/// How much longer the next step can be, for a method whose error estimate goes as the step to the power
/// `order`.
struct StepControl {
  int order;
  double safety;       ///< Aims under the tolerance, so that few steps are rejected.
  double least, most;  ///< An estimate is no guide to a very different step.

  /// `error` is the estimate over what is allowed.
  double factor(double error) const;
};

/// The step that an adaptive method would like next, bent so as to land on frames.
class StepSize {
 public:
  /// Starts well below the fastest time scale or, taking over from another method, with its last step.
  StepSize(const TimeScales& scales, const Statistics& from, double looseness = 1);

  /// A step may be too short to show on the clock, which then moves by its last digit: a fast transient can
  /// come at any time. Throws SolverFailure if the steps have collapsed, or have long been hopelessly short.
  Step next(double time, double limit) const;

  /// After an attempt at `tried`, whose error suggests a step `factor` times as long.
  void adjust(const Step& tried, double factor);

  void serialise(Archive& archive) {
    archive("wanted_step", wanted_);
    archive("crawled", crawled_);
  }

 private:
  double wanted_;
  double least_;
  double time_scale_;  ///< 1/ω
  Index crawled_ = 0;  ///< The latest attempts in a row that were hopelessly short, weighted by how short.
};

}  // namespace rhoflow
