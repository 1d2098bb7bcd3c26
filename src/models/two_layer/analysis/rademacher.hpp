#pragma once

#include "rhoflow/bounds.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// E sup |Σ_i ξ_i σ(x_i·w)| / n over the signs ξ, for |w|₁ ≤ 1 and for |w|₂ ≤ 1. That is the complexity of
/// all the networks in the ball, since they are the convex combinations of ±σ(x·w).
struct Rademacher {
  Complexity barron, euclidean;
  Index draws = 0;
};

/// On the training rows. The activation must be homogeneous.
Rademacher measure_rademacher(const Problem& problem, Index draws, Index seed);

/// The mean of some values, and its standard error.
std::pair<double, double> mean_and_error(const Vector& values);

}  // namespace rhoflow
