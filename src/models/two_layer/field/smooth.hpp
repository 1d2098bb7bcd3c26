#pragma once

#include <variant>

#include "panels/smooth_panel.hpp"
#include "rhoflow/field.hpp"
#include "support/precision.hpp"

namespace rhoflow {

/// Writes E[v σ′(x·Θ) x] and E[v σ(x·Θ)] over the rows, laid out as the weights are, and returns f on them.
Vector smooth_correlations(const Activation& activation, ParticleView particles, const Matrix& inputs,
                           const Vector& values, Vector& out);

/// The same for v = r, which gives g_j and Φ(Θ_j).
Vector smooth_derivatives(const Flow& flow, ParticleView particles, const Sample& sample, Vector& out);

/// Means over the rows of a sample, which must outlive the field, for any activation. O(nmd) time.
class SmoothField : public Field {
 public:
  SmoothField(const Sample& sample, const Flow& flow, Precision precision = Precision::full);

  double gradients(ParticleView particles, MatrixSpan out) override;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override;
  Matrix interaction(const Matrix& a, const Matrix& b) override;
  Vector potential(ParticleView particles, const Matrix& directions) override;
  Vector target_potential(const Matrix& directions) override;
  double velocity(ParticleView particles, const Flow& flow, Vector& out) override;

 private:
  /// Writes g_j and Φ(Θ_j), laid out as the weights are, and returns L.
  double derivatives(ParticleView particles, Vector& out);
  /// E[v σ′(x·Θ) x] and E[v σ(x·Θ)] for each Θ of `directions`, in place of its weights.
  Particles correlations(const Vector& values, const Matrix& directions);

  const Sample& sample_;
  Flow flow_;
  std::variant<Panels<SmoothPanel<double>>, Panels<SmoothPanel<float>>> panels_;
};

}  // namespace rhoflow
