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

/// "sgd", "adam", and "euler" with momentum, a schedule or steps that are not plain. Step k takes the clock
/// from k to k + 1 times the step. A time between two steps is read off the straight line between them, and
/// leaves the path as it is.
///
/// The weights at a later time are not the whole state if it falls between two steps, or the method has
/// momentum, as Adam does. The stepper then retraces the path from the system's start.
std::unique_ptr<Stepper> make_training(AnySystem& system, const TrainingRule& rule, const Vector& state,
                                       const Statistics& from);

}  // namespace rhoflow
