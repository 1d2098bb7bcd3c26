#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "models/two_layer/kinks/planes.hpp"

namespace rhoflow {

struct SphereMaximum {
  double value = 0;
  Vector direction;  ///< A unit vector, padded to the planes' width.
};

/// The best local maximum of sign(θ) Φ on the unit sphere that gradient ascent finds from several starts: the
/// normals of the planes with the largest pulls, random directions, and `extra`. For d = 2 it examines every
/// sector between planes, and is exact.
SphereMaximum maximise_on_sphere(const Planes& planes, const Pulls& pulls, const Matrix& extra = {});

/// The forces that a fixed residual exerts on particles of either sign.
class FrozenResidual {
 public:
  FrozenResidual(const Planes& planes, const Vector& residual)
      : planes_(planes), pulls_{planes.pulls(residual, 1), planes.pulls(residual, -1)} {}

  const Pulls& pulls(double sign) const { return pulls_[sign < 0 ? 1 : 0]; }

  /// The direction in which Θ leaves the origin, where all planes meet: that of the largest sign(θ) Φ. Null
  /// if that is not positive. Thread-safe.
  const Vector* way_out(double sign) const;

 private:
  const Planes& planes_;
  std::array<Pulls, 2> pulls_;
  mutable std::mutex mutex_;
  mutable std::array<std::optional<SphereMaximum>, 2> maxima_;
};

}  // namespace rhoflow
