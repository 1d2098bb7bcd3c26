#pragma once

#include "solvers/adaptive_stepper.hpp"

namespace rhoflow {

/// The stabilised Runge–Kutta–Chebyshev method (Sommeijer, Shampine and Verwer, 1998). A step h costs about
/// √(hρ/0.65) evaluations, where ρ is the spectral radius of the Jacobian.
std::unique_ptr<AdaptiveStepper> make_rkc(AnySystem& system, const StepSettings& settings,
                                          const Vector& state, const Statistics& from);

}  // namespace rhoflow
