#pragma once

#include <vector>

#include "data/teacher.hpp"
#include "rhoflow/problem.hpp"
#include "support/limits.hpp"

namespace rhoflow {

/// E[σ(z) He_k(z)] for z ~ N(0, 1). It is 0 for k = 3, 5, 7, …
double relu_hermite_moment(Index degree);

/// The Gaussian means of the target y(x) = Σ μ θ He_k(x·Θ). The data must outlive this.
class HermiteTarget {
 public:
  explicit HermiteTarget(const Data& data);

  /// E y² for x ~ N(0, I).
  double mean_square() const;

  /// Adds ∇V(Θ_j) to row j of `out`, and returns E[y f], for x ~ N(0, I). A neuron's part of V(Θ) is
  /// μ θ |Θ| cᵏ E[σ He_k], where c is the cosine of its angle with Θ.
  double add_gradients(ParticleView particles, MatrixSpan out) const;

 private:
  const Particles& teacher_;
  const std::vector<Index>& degrees_;
  Vector weights_;  ///< μ θ
};

}  // namespace rhoflow
