#include <algorithm>
#include <vector>

#include "activation/activation.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/curvature/field_derivative.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// In pairs of a particle and a row.
constexpr Index panel_size = 1 << 17;
constexpr double most_kept = 8e6;

class SampleDerivative : public FieldDerivative {
 public:
  explicit SampleDerivative(Snapshot& snapshot)
      : particles_(snapshot.particles()),
        inputs_(snapshot.problem().train->inputs),
        activation_(snapshot.problem().flow.activation),
        residual_(snapshot.motion().residual / inputs_.rows()),
        curvature_(loss_function(snapshot.problem().flow.loss)
                       .curvature(snapshot.problem().train->targets, snapshot.motion().residual,
                                  [&] { return snapshot.motion().function; }) /
                   inputs_.rows()),
        rows_{inputs_.rows(), std::clamp<Index>(panel_size / particles_.total(), 32, 1024)},
        blocks_(Blocks::at_most(256, particles_.count(), 128)),
        keeps_panels_(product(particles_.count(), inputs_.rows()) <= most_kept),
        panels_(keeps_panels_ ? rows_.count() : 1) {}

  Coefficients along(ParticleView change) override {
    Coefficients sums{Vector::Zero(change.count), Matrix::Zero(change.count, change.dim)};
    for (Index k = 0; k < rows_.count(); ++k) {
      Panel& panel = panels_[keeps_panels_ ? k : 0];
      if (panel.number != k) fill(panel, k);
      add_panel(panel, change, sums);
    }
    return sums;
  }

 private:
  // σ, σ′ and r σ″/n, with a column for each of some rows. A homogeneous σ is straight between its kinks.
  struct Panel {
    Index number = -1;
    Matrix values, slopes, bends;
  };

  auto rows_of(Index panel) const { return inputs_.middleRows(rows_.first(panel), rows_.length(panel)); }
  double cost(const Panel& panel) const { return product(panel.values.size(), particles_.dim() + 10); }

  void fill(Panel& panel, Index number) const {
    const auto rows = rows_of(number);
    panel.number = -1;
    panel.values.resize(particles_.count(), rows.rows());
    panel.slopes.resize(particles_.count(), rows.rows());
    if (!activation_.is_homogeneous()) panel.bends.resize(particles_.count(), rows.rows());
    for_each_block(blocks_, 4 * cost(panel), [&](Index first, Index count) {
      const auto inner = particles_.inner().middleRows(first, count);
      activate(activation_, inner, rows, panel.values.middleRows(first, count),
               panel.slopes.middleRows(first, count));
      if (panel.bends.size() == 0) return;
      panel.bends.middleRows(first, count) = second_derivatives(activation_, inner, rows) *
                                             residual_.segment(rows_.first(number), rows.rows()).asDiagonal();
    });
    panel.number = number;
  }

  void add_panel(const Panel& panel, ParticleView change, Coefficients& sums) {
    const auto rows = rows_of(panel.number);
    heights_.resize(change.count, rows.rows());
    const auto add_outputs = [&](Index first, Index count, VectorSpan sum) {
      auto heights = heights_.middleRows(first, count);
      dense::row_products(change.inner().middleRows(first, count), rows, heights);
      for (Index j = first; j < first + count; ++j) {
        const double mass = particles_.mass()[j];
        sum += (mass * change.outer()[j]) * panel.values.row(j) +
               (mass * particles_.outer()[j]) * panel.slopes.row(j).cwiseProduct(heights_.row(j));
      }
    };
    Vector weights = sum_over_blocks(blocks_, rows.rows(), cost(panel), add_outputs);
    ranks_of(particles_).add_up(weights);
    // δr/n = −ℓ″ δf/n
    weights.array() *= -curvature_.segment(rows_.first(panel.number), rows.rows()).array();
    for_each_block(blocks_, cost(panel), [&](Index first, Index count) {
      sums.outer.segment(first, count) += dense::times(panel.values.middleRows(first, count), weights);
      Matrix pulls = panel.slopes.middleRows(first, count) * weights.asDiagonal();
      if (panel.bends.size() > 0)
        pulls += panel.bends.middleRows(first, count).cwiseProduct(heights_.middleRows(first, count));
      dense::add_product(pulls, rows, sums.inner.middleRows(first, count));
    });
  }

  const Particles& particles_;
  const Matrix& inputs_;
  const Activation& activation_;
  Vector residual_, curvature_;  ///< r/n and ℓ″/n
  Blocks rows_, blocks_;
  bool keeps_panels_;
  std::vector<Panel> panels_;
  Matrix heights_;  ///< x·δΘ
};

}  // namespace

std::unique_ptr<FieldDerivative> make_sample_derivative(Snapshot& snapshot) {
  return std::make_unique<SampleDerivative>(snapshot);
}

}  // namespace rhoflow
