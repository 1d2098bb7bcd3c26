#pragma once

#include <memory>
#include <string>

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

struct TrainingRule {
  std::string name;
  double step = 0;
  bool has_batches = false;
  double momentum = 0;  ///< Polyak's.
  bool is_adam = false;
  double beta1 = 0, beta2 = 0, epsilon = 0;
  /// Formulas in t, the time at which a step starts. They multiply the step and the temperature.
  std::string schedule{}, temperature_schedule{};
};

/// Discrete training: "sgd", "adam", and "euler" with momentum, a schedule, noise or constraints. Step k goes
/// from t = k h to (k + 1) h. A time between two steps is interpolated linearly, and does not change the
/// path.
///
/// Weights alone cannot restart the method between two steps, or with momentum or Adam's moments. In those
/// cases the stepper recomputes the path from the system's start up to `from.time`.
std::unique_ptr<Stepper> make_training(AnySystem& system, const TrainingRule& rule, const Vector& state,
                                       const Statistics& from);

}  // namespace rhoflow
