#pragma once

#include <functional>
#include <vector>

#include "models/two_layer/analysis/l1_peak.hpp"
#include "models/two_layer/kinks/planes.hpp"
#include "models/two_layer/optimum/least_squares.hpp"

namespace rhoflow {

/// The rows of a sample, grouped by their planes, under a homogeneous σ. The inputs must outlive it.
struct Arrangement {
  Arrangement(const Matrix& inputs, const Slopes& slopes);

  /// σ of each height.
  Vector activate(const Vector& heights) const {
    return slopes.odd * heights + slopes.even * heights.cwiseAbs();
  }

  const Matrix& inputs;
  Slopes slopes;
  Matrix normals;  ///< A unit row for each plane.
  std::vector<Planes::Row> rows;
  Vector deviations;  ///< The distance of each row from the line of its plane's normal.
};

/// A unit vector, and the sign of the outer weight that goes with it.
struct UnitNeuron {
  Vector direction;
  double sign = 1;
  double value = 0;  ///< sign · Φ there, or the neuron's weight in a network.
};

/// Φ(u) = Σ_i w_i σ(x_i·u), as linear·u + Σ_p bends_p |n_p·u| over the planes. A plane is convex if its bend
/// is positive, and otherwise concave. The arrangement must outlive it.
struct SpherePotential {
  SpherePotential(const Arrangement& arrangement, const Vector& weights);

  double at(const Vector& direction) const;

  /// Adds the term of a concave plane to a problem whose offset holds |bend| n for it. Its variable then
  /// covers the tangents −|bend| τ n·u for τ in [−1, 1], and starts at the one that touches at `near`.
  void add_tangents(Index plane, const Vector& near, Vector& scratch, BoundedLeastSquares& problem) const;

  /// Climbs from a unit vector to a local maximum on the sphere, if it can reach positive values.
  Vector climb(Vector direction) const;

  const Matrix& normals;
  Eigen::MatrixXd across;  ///< The same by columns, which is faster for heights in few dimensions.
  Vector linear, bends;
  /// The most by which rounding, and the merging of parallel rows, change Φ or a sum of some of its terms.
  double slack = 0;
};

/// The distinct local maxima of |Φ| that climbs from `starts` and from `count` random directions reach, with
/// the highest first. Each `round` has other random directions. No climb begins once `is_over`
/// holds, which is asked on any thread.
std::vector<UnitNeuron> local_maxima(const Arrangement& arrangement, const Vector& weights,
                                     std::vector<UnitNeuron> starts, Index count, Index round,
                                     const std::function<bool()>& is_over = {});

}  // namespace rhoflow
