#pragma once

#include "rhoflow/arrays.hpp"
#include "support/communicator.hpp"
#include "support/precision.hpp"

namespace rhoflow {

namespace cuda {
class Array;
}

/// The rates that set a step controller's first step and its test for stalling.
struct TimeScales {
  double fastest_rate = 1;  ///< A bound on the Jacobian's spectral radius near the present state.
  double rate = 1;          ///< The natural rate ω of the problem.
};

/// The part of a System or a DeviceSystem that does not depend on the type of its state.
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
  /// The precision in which the velocity is computed.
  virtual Precision precision() const { return Precision::full; }
  /// Whether amend_step() and constrain() do nothing.
  virtual bool has_plain_steps() const { return true; }

  virtual const Communicator& ranks() const { return Communicator::alone(); }
  /// The global index of this rank's first item, which gives each rank its own random stream.
  virtual Index first_item() const { return 0; }
};

/// A gradient flow, as a general stepper sees it. A state is a vector, of which each MPI rank holds a part.
/// Scalar results are reduced over the ranks, so all ranks get the same value.
template <class State>
class SystemOn : public AnySystem {
 public:
  /// Writes the velocity, and returns the loss.
  virtual double velocity(const State& state, State& out) = 0;
  /// A norm in which the velocity's Jacobian is about symmetric.
  virtual double length(const State& change) const = 0;
  /// The size of `error` in a state that has this loss, to compare with a tolerance. Infinite if `error` has
  /// a NaN or an infinity.
  virtual double error_norm(const State& state, const State& error, double loss) const = 0;
  virtual TimeScales time_scales(const State& state) const = 0;
  /// √(−dJ/dt) for this velocity.
  virtual double speed(const State& velocity) const { return length(velocity); }

  // For discrete training.

  /// The velocity and the loss on the minibatch of step number `step`, counted from 0.
  virtual double batch_velocity(Index /*step*/, const State& state, State& out) {
    return velocity(state, out);
  }
  /// Multiplies or divides each layer by its learning rate. Adam normalises the gradient without the rates,
  /// which it would otherwise cancel.
  virtual void apply_rates(State& /*velocity*/, bool /*divides*/) const {}
  /// Adds to `change` the thermal noise of a step of this size, and projects it on the constraints' tangent
  /// space.
  virtual void amend_step(Index /*step*/, double /*size*/, const State& /*state*/, State& /*change*/) const {}
  /// Puts a state back on the constraints.
  virtual void constrain(State& /*state*/) const {}
};

using System = SystemOn<Vector>;
/// Its states stay on the GPU, and come to the host only for frames and checkpoints.
using DeviceSystem = SystemOn<cuda::Array>;

}  // namespace rhoflow
