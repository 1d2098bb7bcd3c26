#pragma once

#include <cstdint>
#include <vector>

#include "panels/panel_loop.hpp"
#include "panels/sampled_kernels.hpp"
#include "rhoflow/particles.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

/// The two halves of the sampled field, on one panel of at most `simd::panel_rows` rows. A row's residual
/// needs every particle but no other row, so between the halves only this panel's gates are kept.
class RowPanel {
 public:
  /// Without gates it gives only outputs.
  explicit RowPanel(bool keeps_gates = true, Precision precision = Precision::full)
      : keeps_gates_(keeps_gates), precision_(precision) {}

  static Index most_rows(ParticleView /*particles*/) { return simd::panel_rows; }
  static double pair_cost(Index dim) { return product(dim + 3); }

  /// f on the rows. Remembers their gates.
  Vector outputs(ParticleView particles, MatrixView rows);

  /// Particle j's sums are Σ_i gate_ij weights_i x_i, with the gates of the last call to outputs().
  void correlate(ParticleView particles, const PanelOfRows& part, const Vector& weights);

  /// From now on the sums are followed by a number for each particle, which is positive
  /// if |x·Θ| is under `margin` |x| on some row. Only in double precision.
  void watch_planes(double margin) { margin_ = margin; }

 private:
  simd::ParticleBlock block(ParticleView particles, Index first, Index count);

  bool keeps_gates_;
  Precision precision_;
  double margin_ = 0;
  std::vector<std::uint8_t> gates_, marks_;
  Vector tiles_, margins_;
  Eigen::VectorXf single_tiles_;
};

void require_same_dimension(ParticleView particles, const Matrix& inputs);

/// Calls `task(first, rows)` on each panel of `inputs`, in order.
template <class Task>
void for_each_panel(const Matrix& inputs, const Task& task) {
  const Blocks panels{inputs.rows(), simd::panel_rows};
  for (Index panel = 0; panel < panels.count(); ++panel) {
    const Index first = panels.first(panel);
    task(first, MatrixView(inputs.row(first).data(), panels.length(panel), inputs.cols()));
  }
}

}  // namespace rhoflow
