#pragma once

#include <cstdint>
#include <functional>

#include "models/two_layer/kinks/plane_kernels.hpp"

// Most particles meet no plane in a step, and go on sliding on those that they lie on. Θ then moves on one
// straight line, and a line that ends on the side of a plane on which it began has not met it.
namespace rhoflow::simd {

inline constexpr Size most_straight_dimension = 12, most_straight_planes = 1024, most_placed = 256;

/// A particle's sides are a bit for each plane that it is above, and then one for each that it is on. Either
/// half has this many bytes.
constexpr Size side_bytes(Size planes) {
  return (planes + 63) / 64 * 8;
}

/// A step in a frozen residual, with both layers trained. The pulls are those on a particle with θ > 0.
struct StraightStep {
  Normals normals;
  const double* jumps;      ///< The pull above each plane, less that below.
  const double* under_all;  ///< The force on a particle that is below every plane.
  double noise;             ///< A force this small may be rounding.
  double time, fade;        ///< t and e^(−κt)
};

template <class Number>
struct ParticleArrays {
  Number *inner, *outer;
  Number* excess;  ///< sign(δ) √|δ| for δ = θ² − |Θ|².
};

/// Moves each particle as if it met no new plane, and sets `is_moved`, or leaves that 0 if the particle needs
/// a Walker. On entry, `to.inner` holds the sum of jump × normal over the planes that each is above. The
/// dimension is from 2 to `most_straight_dimension`.
void move_straight(const StraightStep& step, const ParticleArrays<const double>& from,
                   const std::uint8_t* sides, Size count, const ParticleArrays<double>& to,
                   std::uint8_t* is_moved);

/// Σ μθ max(h, 0) and Σ μθ min(h, 0) for each plane, where h = normal · Θ is a particle's height over it.
struct HeightSums {
  Normals normals;
  Size planes;  ///< Without the padding.
  double gap;   ///< `on_plane`
  double* above;
  double* below;  ///< Null if it is not wanted.
};

/// Up to `most_placed` particles.
struct Placed {
  const double *inner, *outer, *mass;
  std::uint8_t* sides;
  Size count;
};

/// Writes the particles' sides, and adds their heights to the sums.
void add_heights(const HeightSums& sums, const Placed& particles);

/// Must move the listed particles with a Walker.
using Walk = std::function<void(const Size* listed, Size count)>;
/// The same after move_straight(). A particle whose sides differ from `expected` has met a plane, so its
/// `is_moved` is cleared. All the particles without that flag go to `walk` before they are summed.
void add_heights(const HeightSums& sums, const Placed& particles, const std::uint8_t* expected,
                 std::uint8_t* is_moved, const Walk& walk);

}  // namespace rhoflow::simd
