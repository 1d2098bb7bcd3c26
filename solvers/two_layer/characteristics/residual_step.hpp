#pragma once

#include "solvers/two_layer/characteristics/advector.hpp"
#include "solvers/two_layer/characteristics/approximate_jacobian.hpp"
#include "solvers/two_layer/characteristics/unreached_rows.hpp"

namespace rhoflow {

/// How far a mean residual is from solving its step's equation.
struct Defect {
  Vector correction;      ///< The quasi-Newton update of the mean.
  Vector function_error;  ///< Z × correction: what it would subtract from the final residual.
};

/// The thresholds under which the iteration has converged.
struct Convergence {
  double displacement;  ///< For ResidualStep::displacement() of the correction.
  double function;      ///< For the rms of Defect::function_error.
  double noise = 0;     ///< A looser bound in place of `function`, if the iteration has stalled.
};

/// The last quasi-Newton correction of a step is not applied by another advection, but added to the next
/// step's mean residual. The iteration's errors then do not accumulate, and one iteration is usually enough.
struct DeferredCorrection {
  Vector impulse;   ///< The step's size times the correction.
  Vector residual;  ///< The predicted final residual, had the correction been applied.
};

/// One implicit step. The particles move in a mean residual r̄ that solves
///   r̄ = r₀ + Ψ(Z) (r₁(r̄) − r₀),   Ψ(z) = (½ + c²z)/(1 + c²z),
/// where r₁ is the residual that they end with. This is second order for any Z, and L-stable for the true
/// one.
class ResidualStep {
 public:
  struct Result {
    bool converged = false;
    Index iterations = 0;
    Vector applied;  ///< The residual that the particles moved in.
    Vector mean;     ///< r̄, with the last correction.
    DeferredCorrection deferred;
  };

  ResidualStep(Advector& advector, const ApproximateJacobian& response)
      : advector_(advector), jacobian_(response) {}

  /// The unreached rows at the start of the step, which the caller sets.
  UnreachedRows& unreached() { return unreached_; }
  const UnreachedRows& unreached() const { return unreached_; }

  Result take(const AdvectionState& from, const DeferredCorrection& carried, Vector guess, double size,
              const Convergence& accuracy, AdvectionState& to);

  Defect defect(const Vector& start, const Vector& mean, const Vector& end) const;
  /// How far a correction, held for `size`, would move the particles: √(Σ μ |δw|²).
  double displacement(const Vector& correction, double size) const;

 private:
  Advector& advector_;
  const ApproximateJacobian& jacobian_;
  UnreachedRows unreached_;
};

inline double root_mean_square(const Vector& values) {
  return values.norm() / std::sqrt(values.size());
}

}  // namespace rhoflow
