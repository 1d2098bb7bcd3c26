#pragma once

#include <memory>

#include "models/two_layer/analysis/features.hpp"

namespace rhoflow {

/// The derivative of the field along a change of the weights, which changes the residual by δr.
class FieldDerivative {
 public:
  virtual ~FieldDerivative() = default;

  /// For each of this rank's particles, `outer` is E[δr σ(x·Θ_j)], and `inner` is the whole change of
  /// ∇Φ(Θ_j): E[(δr σ′ + r σ″ x·δΘ_j) x].
  virtual Coefficients along(ParticleView change) = 0;
};

// The snapshot must outlive each of these.

/// Exact, between the kinks.
std::unique_ptr<FieldDerivative> make_sample_derivative(Snapshot& snapshot);

/// Exact, on the population of any activations.
std::unique_ptr<FieldDerivative> make_gaussian_derivative(const Snapshot& snapshot);

/// By differences of ReLU's own population fields, which are far faster. Good to about 1e-9.
std::unique_ptr<FieldDerivative> make_differenced_derivative(const Snapshot& snapshot);

}  // namespace rhoflow
