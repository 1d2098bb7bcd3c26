#pragma once

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// How a function does on some rows.
struct Misfit {
  Vector residual;   ///< r = −∂ℓ/∂f
  double total = 0;  ///< Σ ℓ

  double mean() const { return total / static_cast<double>(residual.size()); }
};

/// The logistic loss and its residual keep their relative accuracy at any margin, until they underflow.
Misfit misfit_of(Loss loss, const Eigen::Ref<const Vector>& targets, const Vector& function);

/// The same for a network on a sample.
Misfit misfit_of(const Flow& flow, const Sample& sample, ParticleView particles);

/// ∂²ℓ/∂f² of the logistic loss, from its residual.
inline Vector logistic_curvature(const Vector& residual) {
  return residual.array().abs() * (1 - residual.array().abs());
}

/// y over the residual of f = 0.
inline double target_per_residual(Loss loss) {
  return loss == Loss::logistic ? 2 : 1;
}

}  // namespace rhoflow
