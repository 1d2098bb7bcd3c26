#pragma once

#include <string_view>

#include "support/archive.hpp"
#include "support/failure.hpp"

namespace rhoflow {

/// What a general stepper is asked for.
struct StepSettings {
  double tolerance = 0;
  double step = 0;                  ///< The step of a fixed-step method.
  double stationary_tolerance = 0;  ///< 0 unless the run goes to stationarity.
  /// For the companion that measures a run's error: its tolerance over the run's. It also scales the first
  /// step and the tolerance near rest, or the two solvers could take identical steps and show no error.
  double looseness = 1;
};

/// The last accepted state, and the work so far.
struct Statistics {
  double time = 0;
  double step = 0;  ///< The size of the last step.
  double loss = 0;
  double speed = 0;  ///< A cheap estimate of √(−dJ/dt), to tell when the exact test for rest is worth making.
  Index steps = 0;
  Index evaluations = 0;  ///< Evaluations of the velocity, or advections of all the particles.
  double work = 0;        ///< The total cost, in units of one evaluation of the velocity.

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
  /// The state at a time between earliest_time() and the present. The next attempt invalidates that interval.
  virtual Vector state_at(double /*time*/) { return state(); }
  virtual double earliest_time() const { return statistics().time; }

  /// Saves or restores all that later steps depend on.
  virtual void serialise(Archive& archive) = 0;

  /// Perturbs the state by a few units of rounding: entry i is multiplied by 1 + amount × pattern[i]. Solvers
  /// that follow paths in closed form ignore this.
  virtual void shake(const Vector& /*pattern*/, double /*amount*/) {}

  /// The method now in use, if the stepper is one that changes its method; otherwise empty.
  virtual std::string_view present_method() const { return {}; }

  void advance_to(double time) {
    while (statistics().time < time) attempt(time);
  }
};

}  // namespace rhoflow
