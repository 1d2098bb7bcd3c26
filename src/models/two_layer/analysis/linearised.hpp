#pragma once

#include "models/two_layer/analysis/features.hpp"
#include "solvers/chebyshev.hpp"
#include "support/dense.hpp"

namespace rhoflow {

/// The side of the largest matrix that a baseline diagonalises.
inline constexpr Index largest_linearised = 4096;
/// Eigenvalues below this fraction of the largest are rounding. Their modes are dropped, or their weights
/// would grow without bound.
inline constexpr double least_linearised_mode = 1e-14;

/// The gradient flow of the network's first-order expansion about its start, on the same rows.
///
/// With K the initial tangent kernel, k the rate at which weights decay, and h = w₀·∇f over the trained
/// weights,
///     f(x) = f₀(x) − (1 − e^(−kt)) h(x) + K(x,X) c/n,        dc/dt = r − k c.
/// For the squared loss each mode of K has a closed form. For any other loss c is integrated on a fixed grid
/// of times, so that the result does not depend on which times were asked for before.
class LinearisedFlow {
 public:
  /// The workspace must outlive it. Its problem has rows; throws InputError if there are too many.
  explicit LinearisedFlow(Workspace& workspace);

  void move_to(double time);
  Vector at(const Matrix& inputs);

 private:
  Vector squared_weights(double time) const;
  Vector logistic_weights(double time);
  Vector function_at(const Vector& state) const;
  Vector logistic_residual(const Vector& state) const;
  Vector logistic_step(const Vector& state, double size);

  const Problem& problem_;
  Snapshot start_;
  Points rows_;
  double decay_;
  Coefficients trained_;                    ///< h
  Vector first_function_, trained_values_;  ///< f₀ and h on the rows.
  Matrix kernel_;                           ///< K(X,X)/n
  dense::Spectrum spectrum_;
  Coefficients change_;  ///< f − f₀

  ChebyshevStep chebyshev_;
  double grid_time_ = 0;
  Vector grid_state_;  ///< c, then 1 − e^(−kt).
};

}  // namespace rhoflow
