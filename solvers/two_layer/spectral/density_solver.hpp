#pragma once

#include "solvers/two_layer/spectral/density_equation.hpp"

namespace rhoflow::spectral {

/// Integrates the density equation from an isotropic start, by Dormand and Prince's pair.
class DensitySolver {
 public:
  /// Time-stepping errors gather in the highest modes. At a looser tolerance, sharpness() would mistake them
  /// for an unresolved density.
  static constexpr double loosest_tolerance = 1e-6;

  DensitySolver(const Problem& problem, double scale, Index grid, double tolerance);

  /// Tries one step, which lands on `limit` or ends before it. Throws SolverFailure.
  void attempt(double limit);

  double time() const { return time_; }
  /// The largest of the top quarter of the modes of ν±, over their mass. A point mass has 1.
  double sharpness() const;
  double loss() const { return equation_.loss(state_); }
  Modes density(Density which) const { return equation_.density(state_, which); }
  Vector on_grid(Density which) { return equation_.on_grid(density(which)); }

 private:
  /// The largest mode of `values` from `first_mode` on, in the densities `plus` and `plus + 1`, divided by
  /// their total mass in the state.
  double share(const Vector& values, Density plus, Index first_mode) const;

  DensityEquation equation_;
  double tolerance_;
  Vector state_, rate_;
  double time_ = 0, step_;
};

}  // namespace rhoflow::spectral
