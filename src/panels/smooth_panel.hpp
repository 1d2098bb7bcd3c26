#pragma once

#include "panels/panel_loop.hpp"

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

/// network(), whatever this thread's device.
Vector network_on_cpu(ParticleView particles, const Matrix& inputs, const Activation& activation);

}  // namespace rhoflow
