#pragma once

#include <vector>

#include "models/perceptron/limit/mode_filters.hpp"
#include "models/perceptron/limit/recursion.hpp"
#include "rhoflow/data.hpp"
#include "support/dense.hpp"

namespace rhoflow::deep {

/// Lazy training from f ~ N(0, Σ), solved in the eigenvectors of Θ(X, X). It is linear in the start, as
/// ModeFilters says, so f stays Gaussian.
class LazyFlow {
 public:
  /// Each has a row for each time. The errors bound what rounding does, to first order.
  struct AtPoints {
    Matrix mean, error;  ///< The outputs of each point in turn.
    Matrix variance;     ///< Of each output.
  };
  /// The mean over the starts.
  struct MeanLoss {
    Vector value, error;
  };

  /// The recursion must outlive it. Throws as mode_filters() does, and SolverFailure if a time is infinite
  /// and rounding hides where the flow comes to rest.
  LazyFlow(const Recursion& recursion, const Config& config, const Data& data,
           const std::vector<double>& times, const std::function<void()>& check_for_stop);

  /// The factor on all the weights at each time.
  const Vector& shrinkage() const { return filters_.shrinkage; }

  AtPoints at(const Matrix& points) const;
  MeanLoss training_loss() const;
  MeanLoss loss_on(const Sample& sample) const;

 private:
  /// Some points' kernels with the rows, in the eigenvectors.
  struct Projected {
    Matrix tangent, covariance;
    Vector variances;
    double noise;
  };

  Vector settled(const Vector& eigenvalues, bool comes_to_rest) const;
  Projected project(const Matrix& points) const;
  /// φ(Θ) y, with a row for each output.
  Matrix coefficients(Index frame) const { return targets_ * filters_.of_targets.row(frame).asDiagonal(); }
  /// bᵀ Σ b for b = ψ(Θ) Θ(X, x), with a row for each time and a column for each row of `tangent`.
  Matrix variances_of(const Matrix& tangent) const;

  const Recursion& recursion_;
  Matrix inputs_;
  Matrix modes_;       ///< The eigenvectors, one a row.
  Matrix targets_;     ///< y in them, with a row for each output.
  Matrix covariance_;  ///< Σ(X, X) in them: the lower triangle with its other entries doubled, then zeros.
  ModeFilters filters_;
  Vector amplitudes_;       ///< The root mean square of |φ(Θ) y − ψ(Θ) f₀| at each time.
  Vector mean_amplitudes_;  ///< The same without the random start, which the mean of f does not depend on.
  double largest_ = 0;      ///< Of the diagonal of Θ.
  double noise_ = 0;        ///< The norm of the error of Θ.
};

}  // namespace rhoflow::deep
