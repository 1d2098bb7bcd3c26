#pragma once

#include <string_view>

#include "support/archive.hpp"
#include "support/failure.hpp"

namespace rhoflow {

/// What a general stepper is asked for.
struct StepSettings {
  double tolerance = 0;
  double step = 0;                  ///< Of a fixed-step method.
  double stationary_tolerance = 0;  ///< 0 unless the run goes to stationarity.
  /// For a companion, its tolerance over the run's. It scales the first step and the tolerance on the way to
  /// rest, or the two could take the very same steps, and show no error.
  double looseness = 1;
};

/// The last accepted state, and the work so far.
struct Statistics {
  double time = 0;
  double step = 0;  ///< The size of the last step.
  double loss = 0;
  double speed = 0;  ///< A cheap estimate, which says when the true one is worth computing.
  Index steps = 0;
  Index evaluations = 0;  ///< Of the velocity, or sweeps of the particles.
  double work = 0;        ///< All that was computed, in the cost of one evaluation of the velocity.

  void accept(double size, double end);
  void serialise(Archive& archive);
};

/// Advances a state along a flow, one attempt at a time.
class Stepper {
 public:
  virtual ~Stepper() = default;

  /// Tries one step, which lands exactly on `limit` or ends before it, and says whether it was accepted.
  /// If it throws, SolverFailure or Cancelled, the state is as it was.
  virtual bool attempt(double limit) = 0;

  virtual const Vector& state() = 0;
  virtual const Statistics& statistics() const = 0;

  /// Whether the next step can be interpolated, so that it need not end on a frame.
  virtual bool has_dense_output() const { return false; }
  /// The state at a time from earliest_time() to the present one. Another attempt ends that span.
  virtual Vector state_at(double /*time*/) { return state(); }
  virtual double earliest_time() const { return statistics().time; }

  /// Saves or restores all that later steps depend on.
  virtual void serialise(Archive& archive) = 0;

  /// Multiplies each number of the state by 1 + `amount` × its entry of `pattern`, for changes of a few
  /// roundings. A stepper that follows the flow in closed form ignores it.
  virtual void shake(const Vector& /*pattern*/, double /*amount*/) {}

  /// The method now in use, if the stepper is one that changes its method; otherwise empty.
  virtual std::string_view present_method() const { return {}; }

  void advance_to(double time) {
    while (statistics().time < time) attempt(time);
  }
};

}  // namespace rhoflow
