#pragma once

#include "rhoflow/field.hpp"

namespace rhoflow {

/// A field that computes Φ and ∇Φ together, for any activation. A "pull" is the row (∇Φ, Φ) of one particle.
class PullField : public Field {
 public:
  double gradients(ParticleView particles, MatrixSpan out) final;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) final;
  Vector potential(ParticleView particles, const Matrix& directions) final;
  double velocity(ParticleView particles, const Flow& flow, Vector& out) final;

  /// A row of ∇Φ and then Φ for each of `directions`, in the residual of `particles`.
  virtual Matrix residual_pulls(ParticleView particles, const Matrix& directions) = 0;
  /// Writes the same for the particles themselves to `pulls`, and returns L.
  virtual double derivatives(ParticleView particles, Matrix& pulls) = 0;
};

}  // namespace rhoflow
