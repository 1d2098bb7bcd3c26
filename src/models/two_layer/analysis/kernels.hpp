#pragma once

#include <map>

#include "models/two_layer/analysis/motion.hpp"

namespace rhoflow {

/// The kernels of docs/model.md on a set of points, with no factor 1/n.
struct Kernels {
  Matrix rkhs;     ///< H
  Matrix tangent;  ///< K: the sum of the trained layers' parts, each times its rate
  Matrix inner;    ///< K_inner
  Matrix outer;    ///< K_outer
};

/// Points at which particles are evaluated, which must outlive this.
class Points {
 public:
  /// A point on one of `planes`, which may be null, takes a sliding particle's gate for that plane.
  Points(const Matrix& points, const Planes* planes);

  const Matrix& matrix() const { return points_; }
  Index count() const { return points_.rows(); }

  /// σ(x·Θ_j) and its slope α_j(x): a row for each of `count` particles from `first` on, and a column for
  /// each point.
  struct Features {
    Matrix activations, gates;
  };
  Features features(const Particles& particles, const Motion& motion, const Activation& activation,
                    Index first, Index count) const;

  /// Calls `pin(point, gate)` for each point on a plane that particle j lies on.
  template <class Pin>
  void for_each_pinned(const Motion& motion, Index j, const Pin& pin) const {
    for (const Kink& kink : motion.kinks[j]) {
      for (auto [on, end] = by_plane_.equal_range(kink.plane); on != end; ++on)
        pin(on->second.point, on->second.is_opposite ? kink.opposite_gate : kink.gate);
    }
  }

 private:
  struct OnPlane {
    Index point;
    bool is_opposite;
  };
  const Matrix& points_;
  std::multimap<Index, OnPlane> by_plane_;
};

/// Whether particle j stays at Θ = 0, where its gates are taken as 0.
inline bool is_held_at_zero(const Particles& particles, const Motion& motion, const Activation& activation,
                            Index j) {
  return activation.has_kink() && particles.inner().row(j).isZero(0) && motion.tangent[j] == 0;
}

Kernels measure_kernels(const Points& points, const Particles& particles, const Motion& motion,
                        const Flow& flow);

}  // namespace rhoflow
