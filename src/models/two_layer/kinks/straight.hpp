#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/two_layer/kinks/planes.hpp"
#include "models/two_layer/kinks/straight_kernels.hpp"
#include "rhoflow/particles.hpp"

namespace rhoflow {

/// Which planes each particle is above, and which it is on: a function of its Θ alone.
using Sides = std::vector<std::uint8_t>;

/// The vectorised fast path of an advection. It moves the particles that meet no new plane, hands the others
/// to a Walker, and computes f from all of them.
class StraightAdvector {
 public:
  /// Whether it is the faster way for this many planes.
  static bool suits(Index dim, Index planes);
  /// The planes must outlive it.
  explicit StraightAdvector(const Planes& planes);

  /// f on the rows.
  Vector measure(ParticleView particles, Sides& sides) const;

  struct From {
    ParticleView particles;
    const Vector& excess;
    const Sides& sides;
  };
  struct To {
    Vector &weights, &excess;
    Sides& sides;
  };
  /// Must move `count` particles from `first` with a Walker. It is called on several threads.
  using Walk = std::function<void(Index first, Index count)>;

  /// Moves each particle for `time`, and returns f on the rows. `pulls` are for θ > 0, and `fade` is e^(−κt).
  Vector move(const From& from, const Pulls& pulls, double time, double fade, const To& to, const Walk& walk);
  /// How many particles the last call moved without `walk`.
  Index moved() const;

 private:
  template <class Task>
  Vector function(ParticleView particles, Sides& sides, const Task& task) const;

  const Planes& planes_;
  Matrix normals_;  ///< Without the padding.
  bool needs_both_sides_;
  std::vector<std::uint8_t> is_moved_;
};

}  // namespace rhoflow
