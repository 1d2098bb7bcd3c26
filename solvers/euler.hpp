#pragma once

#include <memory>
#include <string>

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

/// Times that differ by less than this fraction of a step are taken as equal, to absorb rounding.
inline constexpr double step_slack = 1e-6;

/// The loss above which a fixed-step method that began at `first_loss` has diverged.
double diverged_loss(double target_scale, double first_loss);
/// The message for that failure.
std::string divergence(const std::string& method, const Statistics& statistics, double step);

/// Gradient descent, on the multiples of `settings.step`. A frame between two of them splits that step.
std::unique_ptr<Stepper> make_euler(AnySystem& system, const StepSettings& settings, const Vector& state,
                                    const Statistics& from);

}  // namespace rhoflow
