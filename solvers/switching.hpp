#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

/// A system's own method for very stiff flows, if it has one.
struct ImplicitMethod {
  std::function<std::unique_ptr<Stepper>(const Vector& state, const Statistics& from)> make;
  double step_work = HUGE_VAL;  ///< The usual work of a step.
};

/// The tolerance to give an explicit method that steps over kinks. Its global error goes as about
/// tolerance^(3/4), so tolerances under 1e-3 are tightened to make up for that, by at most a factor of 5.
double tolerance_across_kinks(double tolerance);

/// Automatic stiffness switching. It uses an explicit Runge–Kutta pair until stability, and not accuracy,
/// limits the step; then rkc or the implicit method, whichever needs less work. The pair is dopri5, or bosh3
/// if the field has kinks. Switches depend on counted work and never on timings, so they are reproducible.
std::unique_ptr<Stepper> make_switching(AnySystem& system, const StepSettings& settings, const Vector& state,
                                        const Statistics& from, const ImplicitMethod& implicit = {});

}  // namespace rhoflow
