#pragma once

#include <string>

#include "rhoflow/config.hpp"
#include "solvers/stepper.hpp"
#include "support/precision.hpp"

namespace rhoflow {

/// What the methods of discrete training need beyond a step.
struct Training {
  Index seed = 0;
  Index batch = 0;  ///< 0 for the whole sample, or the population itself.
  std::string sampling{};
  Config::Data data{};                             ///< How fresh rows are generated.
  bool classifies = false;                         ///< Whether the targets of those rows are class labels.
  double momentum = 0;                             ///< The coefficient of Polyak's heavy-ball momentum.
  double beta1 = 0, beta2 = 0, epsilon = 0;        ///< Adam's parameters (Kingma and Ba, 2015).
  std::string schedule{}, temperature_schedule{};  ///< Formulas in t, if they are not empty.
};

struct SolverSettings {
  std::string method;  ///< The first method to use; never "auto".
  double tolerance = 0;
  double step = 0;                  ///< The step of a fixed-step method.
  double stationary_tolerance = 0;  ///< 0 unless the run goes to stationarity.
  Training training{};
  double until = 0;         ///< The end of the run, for a solver that plans ahead.
  double looseness = 1;     ///< As in StepSettings.
  bool switches = false;    ///< Whether to switch between methods as the stiffness changes.
  bool hands_over = false;  ///< Whether to change to "characteristics" if stepping over kinks is slow.
  Precision precision = Precision::full;

  StepSettings for_steppers() const { return {tolerance, step, stationary_tolerance, looseness}; }
};

}  // namespace rhoflow
