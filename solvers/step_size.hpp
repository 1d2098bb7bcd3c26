#pragma once

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

struct Step {
  double size;
  double end;
};

/// The standard step-size controller: the next step is safety × error^(−1/order) times the last, for a method
/// whose error estimate goes as h^order.
struct StepControl {
  int order;
  double safety;       ///< Aims under the tolerance, so that few steps are rejected.
  double least, most;  ///< Bounds on that factor, since the estimate holds only for similar steps.

  /// `error` is the estimated error divided by the allowed one.
  double factor(double error) const;
};

/// The controller's preferred step, and its adjustment so that steps end exactly on a given time.
class StepSize {
 public:
  /// Starts well below the fastest time scale or, taking over from another method, with its last step.
  StepSize(const TimeScales& scales, const Statistics& from, double looseness = 1);

  /// A step below the floating-point resolution of `time` still advances it by one unit in the last place,
  /// since a fast transient can occur at any time. Throws SolverFailure if the step has fallen below its
  /// minimum, or has stalled for too long.
  Step next(double time, double limit) const;

  /// After an attempt at `tried`, whose error suggests a step `factor` times as long.
  void adjust(const Step& tried, double factor);

  void serialise(Archive& archive) {
    archive("wanted_step", wanted_);
    archive("crawled", stalled_attempts_);
  }

 private:
  double wanted_;
  double least_;
  double time_scale_;  ///< 1/ω
  /// The number of consecutive attempts with a stalled step, some of which count more than once.
  Index stalled_attempts_ = 0;
};

}  // namespace rhoflow
