#pragma once

#include <variant>

#include "models/two_layer/field/panel_loop.hpp"
#include "rhoflow/field.hpp"
#include "support/precision.hpp"

namespace rhoflow {

/// σ and σ′ of every particle on a few rows. Like RowPanel, it keeps them only between the field's two
/// halves.
template <class Real = double>
class SmoothPanel {
 public:
  explicit SmoothPanel(const Activation& activation) : activation_(activation) {}

  static Index most_rows(ParticleView particles);
  static double pair_cost(Index dim);

  /// f on the rows.
  Vector outputs(ParticleView particles, MatrixView rows);
  /// The sums are Σ_i weights_i σ′ x_i and Σ_i weights_i σ for each particle of the last call to outputs(),
  /// laid out as the weights are.
  void correlate(ParticleView particles, const PanelOfRows& part, const Vector& weights);

 private:
  using Numbers = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  Activation activation_;
  Numbers values_, slopes_, columns_, weighted_;
  Numbers rounded_rows_;  ///< Only in single precision.
};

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
