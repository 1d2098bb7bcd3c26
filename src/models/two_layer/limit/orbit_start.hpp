#pragma once

#include "commands/limit/family.hpp"
#include "models/two_layer/limit/start_law.hpp"
#include "models/two_layer/measure/orbits.hpp"

namespace rhoflow {

/// The law of an isotropic start in the coordinates of orbits, and randomised quadratures of it.
///
/// It is a smooth function of a few independent normal numbers: one for each component of u and for the bias,
/// and one each for s and θ where they are random. A quadrature draws those from a wider normal law, and
/// gives each node the ratio of the two densities as its mass. That puts nodes far out in the tails, and
/// makes the integrand vanish smoothly at the faces of the unit cube, where a lattice rule then converges
/// very fast.
class OrbitStart {
 public:
  /// All must outlive this.
  OrbitStart(const Config& config, const StartLaw& law, const Orbits& orbits);

  /// The number of those normal numbers.
  Index coordinates() const { return signals_ + (has_radius_ ? 1 : 0) + (has_outer_ ? 1 : 0); }
  bool uses_lattice() const;

  /// The whole quadrature or a half of it, by the draw's role. The width is a power of two.
  Particles quadrature(const Draw& draw, Index seed) const;

  /// Pilot nodes along the axes and diagonals of u. A run from them shows which tails the flow amplifies.
  struct Rays {
    Particles start;
    std::vector<double> radii;  ///< Each particle's |u|, in standard deviations.
    std::vector<bool> is_on_axis;
  };
  std::optional<Rays> rays() const;
  /// Widens the sampling law to cover those tails. `peaks` is the largest fraction of Σ μ |θ| |Θ| that each
  /// pilot node ever carries. Throws InputError if the tails' masses would underflow.
  void reach(const Rays& rays, const Vector& peaks);
  /// The wider law is a mixture of this many normal laws, a power of two.
  Index components() const { return least_widths_.rows(); }

 private:
  /// The standard deviation with which each coordinate is sampled.
  Vector widths(Index count, double tolerance) const;
  Particles place(const Matrix& normals, Vector weights) const;

  const Config& config_;
  const StartLaw& law_;
  const Orbits& orbits_;
  Index signals_;  ///< The number of components of u, plus the bias; 0 at D = ∞, where they start at 0.
  bool has_radius_, has_outer_;
  /// With an odd σ, (−Θ, −θ) computes the same function as (Θ, θ), so no twin of opposite θ is needed.
  bool is_odd_;
  Index twins_;
  Matrix least_widths_;  ///< Lower bounds on widths(), with a row for each component.
};

}  // namespace rhoflow
