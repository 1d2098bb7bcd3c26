#pragma once

#include <memory>
#include <optional>

#include "rhoflow/arrays.hpp"
#include "rhoflow/particles.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The expectations that drive the flow, with the residual r, which for the squared loss is y − f. Results do
/// not depend on the number of threads. A field keeps scratch space, so it serves one caller at a time.
class Field {
 public:
  virtual ~Field() = default;

  /// Writes g_j = E[r σ′(x·Θ_j) x] to row j of `out`, and returns the loss L. ReLU has σ′(0) = 0.
  virtual double gradients(ParticleView particles, MatrixSpan out) = 0;

  /// ∇Φ at each row of `directions`, with the residual of `particles`.
  virtual Matrix potential_gradient(ParticleView particles, const Matrix& directions) = 0;

  /// U(a, b) = −E[σ(x·a) σ(x·b)] for each row of `a` and each row of `b`.
  virtual Matrix interaction(const Matrix& a, const Matrix& b) = 0;

  /// Φ(Θ) = E[r σ(x·Θ)] at each row of `directions`, with the residual of `particles`.
  virtual Vector potential(ParticleView particles, const Matrix& directions) = 0;

  /// V(Θ) = E[y σ(x·Θ)] at each row of `directions`.
  virtual Vector target_potential(const Matrix& directions);

  /// Writes the flow's velocity to `out`, laid out as Particles::weights(), and returns L. The flow may
  /// differ from the problem's in its rates, penalties and constraints. Another loss or σ is an InputError.
  virtual double velocity(ParticleView particles, const Flow& flow, Vector& out);

 protected:
  void require_own_terms(const Flow& flow) const;

 private:
  friend std::unique_ptr<Field> make_field(const Problem& problem);

  std::optional<Flow> made_for_;
};

/// The field of a problem, which must outlive it.
std::unique_ptr<Field> make_field(const Problem& problem);

}  // namespace rhoflow
