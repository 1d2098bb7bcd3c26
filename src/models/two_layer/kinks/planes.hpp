#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "models/two_layer/kinks/plane_kernels.hpp"
#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// A particle lies on the plane of x when |x·Θ| ≤ on_plane |x| |Θ|. It must be well above the rounding that a
/// path accumulates, and it bounds the jump in f when a particle is projected on the plane.
inline constexpr double on_plane = 1e-11;
/// A force counts as 0 when it is at most this fraction of the summed magnitudes of its terms.
inline constexpr double force_rounding = 1e-14;

/// The force v = sign(θ) ∇Φ on a particle is Σ pull × normal over the planes. A plane's pull is sign(θ) Σ r
/// σ′ (x·normal)/n over its rows, so it has one value on each side.
struct Pulls {
  Vector above;  ///< While the particle is on the side that the normal points to.
  Vector below;
  /// A leaky σ's force that does not depend on the sides, padded; empty for ReLU.
  Vector everywhere{};
  double gross_everywhere = 0;  ///< The sum of the magnitudes of its terms.
  double noise = 0;             ///< The rounding error of a force to which all the planes contribute.
  double rounding = 0;          ///< `noise` divided by the sum of the pulls' magnitudes.
};

/// The distinct planes x·Θ = 0 of a sample. Parallel and opposite rows must share one, since the sum of their
/// pulls decides whether a particle slides. Zero rows have none.
class Planes {
 public:
  /// x = length × the plane's normal. The length is negative for an opposite row.
  struct Row {
    Index plane = -1;
    double length = 0;
  };

  /// For the homogeneous σ with this Activation::leak.
  explicit Planes(const Matrix& inputs, double leak = 0);

  double leak() const { return leak_; }
  /// σ′(0): a row's gate on its plane, until the particle slides or leaves.
  double slope_at_zero() const { return std::max(leak_, 0.0); }

  Index count() const { return count_; }
  Index dim() const { return dim_; }
  /// The padded length of the normals, and of every vector that is multiplied by them.
  Index width() const { return normals_.cols(); }
  simd::Normals normals() const {
    return {normals_.data(), tiles_.data(), normals_.rows(), dim_, width(), lead_};
  }
  auto normal(Index plane) const { return normals_.row(plane); }
  const std::vector<Row>& rows() const { return rows_; }

  /// The plane normal to `point`, whose index is −1 if it is none of these.
  Row locate(const double* point) const;

  /// cosines[k] = normal(plane) · normal(others[k])
  void cosines(Index plane, const Index* others, Index count, double* cosines) const;

  /// The pulls of a residual on particles with θ of the given sign.
  Pulls pulls(const Vector& residual, double sign) const;

 private:
  double key(const Vector& unit) const;
  void add_leak(Pulls& pulls) const;

  Index count_ = 0, lead_ = 1;
  Index dim_;
  double leak_;
  Matrix normals_;
  Vector tiles_;
  Matrix cosines_;  ///< Empty unless a table of them beats computing each.
  std::vector<Row> rows_;
  Vector probe_;
  std::multimap<double, Index> by_key_;
};

}  // namespace rhoflow
