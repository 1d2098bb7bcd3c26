#pragma once

#include "rhoflow/problem.hpp"

// Both sides of the duality of docs/methods/optimum.md, each rounded outwards. With weight decay they bound
// J*. Without, they bound the least Barron norm at which every row has f = y, or y f ≥ 1 for the logistic
// loss.
namespace rhoflow {

/// Whether this duality holds for a problem.
bool has_dual(const Problem& problem);

/// The lower bound from any weights w of the rows, given that |Σ w σ(x·u)| ≤ `peak` for all unit u. For the
/// logistic loss, every y w must lie in [0, 1], or without weight decay only be at least 0.
double dual_bound(const Problem& problem, const Vector& weights, double peak);

/// Upper bounds for a network on the rows.
struct Attained {
  Attained(const Problem& problem, const Particles& particles);

  double objective = 0;     ///< J
  double norm = 0;          ///< Σ μ |θ| |Θ|
  Vector misfits;           ///< |y − f| on each row.
  double least_margin = 0;  ///< A lower bound, on the least y f.
};

}  // namespace rhoflow
