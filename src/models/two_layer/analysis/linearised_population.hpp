#pragma once

#include "models/two_layer/analysis/snapshot.hpp"
#include "support/dense.hpp"

namespace rhoflow {

/// LinearisedFlow for the population, which has no rows, and so is solved in the space of the weights.
class LinearisedPopulation {
 public:
  /// The workspace must outlive it. Throws InputError if there are too many weights.
  explicit LinearisedPopulation(Workspace& workspace);

  struct Reading {
    double loss;
    double gap;  ///< The rms distance from the network. Its square is good to the rounding of the loss.
  };
  Reading read(Snapshot& snapshot);

 private:
  /// E[r ψ_j] in the basis of the modes, for the initial tangent features ψ_j, from ∇Φ and Φ at the initial
  /// Θ_j.
  Vector pulls(const Matrix& gradients, const Vector& potentials) const;

  const Problem& problem_;
  Snapshot start_;
  Matrix units_;  ///< √(rate · μ) of each particle's Θ and θ.
  dense::Spectrum spectrum_;
  Vector first_pulls_, forces_;  ///< Along each mode: −∇L and the velocity at t = 0.
};

}  // namespace rhoflow
