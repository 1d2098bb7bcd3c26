#pragma once

#include "rhoflow/field.hpp"

namespace rhoflow {

/// A field that finds Φ and ∇Φ together, for any activation. The rest follows from that.
class PullField : public Field {
 public:
  double gradients(ParticleView particles, MatrixSpan out) final;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) final;
  Vector potential(ParticleView particles, const Matrix& directions) final;
  double velocity(ParticleView particles, const Flow& flow, Vector& out) final;

 protected:
  /// Writes g_j and then Φ(Θ_j) to row j of `pulls`, and returns L.
  virtual double derivatives(ParticleView particles, Matrix& pulls) = 0;
  /// The same rows for any directions, in the residual of `particles`.
  virtual Matrix residual_pulls(ParticleView particles, const Matrix& directions) = 0;
};

}  // namespace rhoflow
