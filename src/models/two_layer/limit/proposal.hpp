#pragma once

#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// A randomised quadrature: Σ exp(log_weights) g(points) is an unbiased estimate of the mean of g, over the
/// unit sphere or over N(0, I).
struct ImportanceNodes {
  Matrix points;
  Vector log_weights;
  Matrix uniforms;  ///< Two further coordinates of each node, in (0, 1).

  /// Half 0 or 1, which is a quadrature too.
  ImportanceNodes half(Index which) const;
};

/// A proposal for importance sampling: an equal mixture of Gaussians or, on the sphere, of their directions.
/// It starts as the base law, N(0, I) or uniform. That stays a component, which bounds the weights (a
/// defensive mixture: Hesterberg, 1995).
class Proposal {
 public:
  /// A count of nodes must be a power of two, and at least this.
  static constexpr Index fewest_nodes = 64;

  Proposal(Index dim, bool is_on_sphere);

  ImportanceNodes nodes(Index count, Index seed) const;
  /// Moves towards the law that has these masses at these points, by expectation–maximisation.
  void fit(const Matrix& points, const Vector& masses);

 private:
  struct Component {
    Vector mean;
    Eigen::MatrixXd root;  ///< The Cholesky factor of its covariance.
  };

  /// |root⁻¹ (point − mean)|², with a column for each component.
  Matrix distances(const Matrix& points) const;
  /// The logarithm of each component's density relative to the base law, in the same layout.
  Matrix log_densities(const Matrix& points, const Matrix& distances) const;

  Index dim_;
  bool is_on_sphere_;
  std::vector<Component> components_;
};

}  // namespace rhoflow
