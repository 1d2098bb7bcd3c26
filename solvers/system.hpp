#pragma once

#include "rhoflow/arrays.hpp"
#include "support/communicator.hpp"
#include "support/precision.hpp"

namespace rhoflow {

namespace cuda {
class Array;
}

/// The times by which a step controller judges a flow.
struct TimeScales {
  double fastest_rate = 1;  ///< A bound near the present state.
  double rate = 1;          ///< That of the flow as a whole, ω.
};

/// A System or a DeviceSystem, with what can be asked of it without a state.
class AnySystem {
 public:
  virtual ~AnySystem() = default;

  /// The state at t = 0.
  virtual const Vector& start() const = 0;
  /// The units of the speed, and of the root of the loss.
  virtual double speed_scale() const { return 1; }
  virtual double target_scale() const { return 1; }
  /// Whether the velocity has many small jumps.
  virtual bool has_kinks() const { return false; }
  /// That of the velocity.
  virtual Precision precision() const { return Precision::full; }
  /// Whether amend_step() and constrain() do nothing.
  virtual bool has_plain_steps() const { return true; }

  virtual const Communicator& ranks() const { return Communicator::alone(); }
  /// Tells this rank's random numbers from the others'.
  virtual Index first_item() const { return 0; }
};

/// A gradient flow, as a general stepper sees it. A state is a vector of numbers, of which each rank holds a
/// part. Every function here gives all the ranks the same number.
template <class State>
class SystemOn : public AnySystem {
 public:
  /// Writes the velocity, and returns the loss.
  virtual double velocity(const State& state, State& out) = 0;
  /// A norm in which the velocity's Jacobian is about symmetric.
  virtual double length(const State& change) const = 0;
  /// The size of an error in a state that has this loss, to compare with a tolerance. Infinite unless it is
  /// finite.
  virtual double error_norm(const State& state, const State& error, double loss) const = 0;
  virtual TimeScales time_scales(const State& state) const = 0;
  /// √(−dJ/dt) for this velocity.
  virtual double speed(const State& velocity) const { return length(velocity); }

  // For discrete training.

  /// The velocity and the loss on the batch of this step, from 0.
  virtual double batch_velocity(Index /*step*/, const State& state, State& out) {
    return velocity(state, out);
  }
  /// Multiplies by the learning rates that Adam's steps keep, or divides by them.
  virtual void apply_rates(State& /*velocity*/, bool /*divides*/) const {}
  /// Adds the noise of a step of this size to its change, and keeps that within the constraints.
  virtual void amend_step(Index /*step*/, double /*size*/, const State& /*state*/, State& /*change*/) const {}
  /// Puts a state back on the constraints.
  virtual void constrain(State& /*state*/) const {}
};

using System = SystemOn<Vector>;
/// Its states stay on the GPU, and come to the host only for frames and checkpoints.
using DeviceSystem = SystemOn<cuda::Array>;

}  // namespace rhoflow
