#pragma once

#include <memory>

#include "rhoflow/arrays.hpp"
#include "rhoflow/particles.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The expectations that drive the flow, with r = y − f and the gate 1{x·Θ > 0}. Results do not depend on
/// the number of threads. A field keeps scratch space, so it serves one caller at a time.
class Field {
 public:
  virtual ~Field() = default;

  /// Writes g_j = E[r 1{x·Θ_j > 0} x] to row j of `out`, and returns the loss L = ½ E r².
  virtual double gradients(ParticleView particles, MatrixSpan out) = 0;

  /// ∇Φ at each row of `directions`.
  virtual Matrix potential_gradient(ParticleView particles, const Matrix& directions) = 0;

  /// U(a, b) = −E[σ(x·a) σ(x·b)] for each row of `a` and each row of `b`.
  virtual Matrix interaction(const Matrix& a, const Matrix& b) = 0;

  /// Φ(Θ) = E[r σ(x·Θ)] at each row of `directions`.
  Vector potential(ParticleView particles, const Matrix& directions);

  /// V(Θ) = E[y σ(x·Θ)] at each row of `directions`.
  Vector target_potential(const Matrix& directions);

  /// Writes the flow's velocity to `out`, laid out as Particles::weights(), and returns L.
  double velocity(ParticleView particles, const Flow& flow, Vector& out);
};

/// The field of a problem, which must outlive it.
std::unique_ptr<Field> make_field(const Problem& problem);

}  // namespace rhoflow
