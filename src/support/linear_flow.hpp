#pragma once

#include <cmath>

// The solution of a linear flow, one eigenmode at a time.
namespace rhoflow {

/// (1 − e^(−κt))/κ, which is t at κ = 0.
inline double damped_time(double weight_decay, double time) {
  return weight_decay == 0 ? time : -std::expm1(-weight_decay * time) / weight_decay;
}

/// dz/dt = force − (rate + κ) z, where the loss gives the force and the rate, and weight decay gives κ.
struct LinearMode {
  double rate = 0, force = 0;
  double drag = 0;  ///< rate × z(0).

  /// z(t) − e^(−κt) z(0): what the loss has added to the decay of the start.
  double gain(double weight_decay, double time) const {
    const double driven = damped_time(rate + weight_decay, time) * force;
    return drag == 0 ? driven : driven - std::exp(-weight_decay * time) * damped_time(rate, time) * drag;
  }
};

}  // namespace rhoflow
