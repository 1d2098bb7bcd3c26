#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

/// A system's own method for very stiff stretches, if it has one.
struct ImplicitMethod {
  std::function<std::unique_ptr<Stepper>(const Vector& state, const Statistics& from)> make;
  double step_work = HUGE_VAL;  ///< The usual work of a step.
};

/// What to give these methods in place of one that lands on kinks. Their true error falls only as about the
/// 3/4 power of their tolerance.
double tolerance_across_kinks(double tolerance);

/// A Runge–Kutta pair until stability, not accuracy, limits its step; then rkc or, on a smooth field, the
/// implicit method, whichever needs less work. The pair is dopri5, or bosh3 across kinks. Every move follows
/// from counts, never from timings.
std::unique_ptr<Stepper> make_switching(AnySystem& system, const StepSettings& settings, const Vector& state,
                                        const Statistics& from, const ImplicitMethod& implicit = {});

}  // namespace rhoflow
