#pragma once

#include <concepts>
#include <functional>
#include <vector>

#include "rhoflow/particles.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

/// Equal blocks of particles, for the loops within one panel of rows.
Blocks particle_blocks(ParticleView particles);

/// Consecutive rows, and the sums over rows to which they contribute.
struct PanelOfRows {
  Index first;
  MatrixView rows;
  double* sums;
  bool adds;              ///< Whether the sums already hold other panels' terms.
  bool is_shared = true;  ///< Whether the threads share it. Otherwise each has panels of its own.

  /// For work on each particle apart, whose results do not depend on these.
  Blocks blocks(ParticleView particles) const {
    return is_shared ? particle_blocks(particles) : Blocks::at_most(1, particles.count, 1);
  }
};

/// Takes a network through its rows, a panel at a time. With many particles the threads share each panel.
/// With many rows each takes panels of its own, so that they meet only once.
class PanelLoop {
 public:
  /// It runs on any thread, and returns a number to be added up.
  using Task = std::function<double(const PanelOfRows&)>;

  /// `pair_cost` is that of a row and a particle, in multiplications.
  double run(ParticleView particles, const Matrix& inputs, Index most_rows, double pair_cost, VectorSpan sums,
             const Task& task);

 private:
  Matrix parts_;
};

/// A PanelLoop whose task also gets the scratch space of its thread.
template <class Panel>
class Panels {
 public:
  Panels() requires std::default_initializable<Panel> : panels_(1) {}
  explicit Panels(Panel blank) : panels_{std::move(blank)} {}

  template <class Task>
  double run(ParticleView particles, const Matrix& inputs, VectorSpan sums, const Task& task) {
    while (std::ssize(panels_) < thread_count()) panels_.push_back(panels_.front());
    return loop_.run(particles, inputs, Panel::most_rows(particles), Panel::pair_cost(particles.dim), sums,
                     [&](const PanelOfRows& rows) { return task(panels_[thread_index()], rows); });
  }

  /// f at each row.
  Vector function(ParticleView particles, const Matrix& inputs) {
    Vector values(inputs.rows());
    run(particles, inputs, {nullptr, 0}, [&](Panel& panel, const PanelOfRows& part) {
      values.segment(part.first, part.rows.rows()) = panel.outputs(particles, part.rows);
      return 0.0;
    });
    return values;
  }

  /// Writes the panel's correlations with `weigh(first row, f)`, a Misfit, over the number of rows. Returns
  /// the mean of its losses.
  template <class Weigh>
  double correlate(ParticleView particles, const Matrix& inputs, VectorSpan sums, const Weigh& weigh) {
    const auto size = static_cast<double>(inputs.rows());
    return run(particles, inputs, sums,
               [&](Panel& panel, const PanelOfRows& part) {
                 auto misfit = weigh(part.first, panel.outputs(particles, part.rows));
                 panel.correlate(particles, part, misfit.residual /= size);
                 return misfit.total;
               }) /
           size;
  }

 private:
  PanelLoop loop_;
  std::vector<Panel> panels_;
};

}  // namespace rhoflow
