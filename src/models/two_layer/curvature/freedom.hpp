#pragma once

#include <vector>

#include "models/two_layer/analysis/snapshot.hpp"

// The directions in which the Hessian is taken, among each particle's d + 1 variables (Θ/√a, θ/√b).
namespace rhoflow {

struct Freedom {
  Matrix basis;          ///< Orthonormal rows.
  bool is_kept = false;  ///< Whether they span the directions that count, or those that do not.

  Index directions() const { return is_kept ? basis.rows() : basis.cols() - basis.rows(); }
  void project(VectorSpan variables) const;
};

/// Whether σ is homogeneous and has a kink, which gives J a cone around a particle at 0.
bool has_cone(const Flow& flow);

/// Leaves out frozen weights, the length of a Θ on a sphere and the normals of the planes that it lies on. At
/// rest it also leaves out the rescaling (cΘ, θ/c), if that is a symmetry of J.
Freedom freedom_of(Snapshot& snapshot, Index j, bool is_at_rest);

/// For a particle that `stand_in_for_vanished` has placed: the length of Θ, and θ.
Freedom freedom_on_ray(const Particles& particles, Index j);

/// Around a particle at 0, a σ with a kink makes J piecewise quadratic, with no Hessian. Its least curvature
/// is along the direction of the largest |Φ|. So this replaces each particle that is at 0, or is converging
/// to 0, by a tiny one in that direction, and returns which they are. A Θ that vanishes without its θ is set
/// to 0.
std::vector<bool> stand_in_for_vanished(Workspace& workspace, Particles& particles);

}  // namespace rhoflow
