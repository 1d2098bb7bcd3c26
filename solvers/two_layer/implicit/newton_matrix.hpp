#pragma once

#include <memory>

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// I + aH, factored. H is the Hessian of J in the variables √(μ/rate) w, in which the flow is a plain
/// gradient flow, and −H is the Jacobian of its velocity. Vectors are laid out as the weights are.
class NewtonMatrix {
 public:
  /// On a sample H is evaluated with `residual`, which need not be that of the particles. `particles` is the
  /// whole network, not a shard.
  NewtonMatrix(const Problem& problem, const Particles& particles, const Vector& residual, double a);
  ~NewtonMatrix();

  /// If not, some mode grows faster than 1/a, and nothing else may be called.
  bool is_positive_definite() const;

  /// (I + aH)⁻¹ b
  Vector solve(const Vector& b) const;

  /// On a sample: the change in the velocity from a change in the residual, and the decrease of the residual
  /// from a small move of the weights.
  Vector velocity_of(const Vector& residual) const;
  Vector residual_lost_in(const Vector& move) const;

  /// The rough number of multiplications in making one, and in one solve().
  static double factoring_cost(const Problem& problem);
  static double solving_cost(const Problem& problem);
  static double bytes(const Problem& problem);

  class Factor;

 private:
  Vector to_metric(const Vector& weights) const;
  Vector from_metric(const Vector& values) const;
  void scale_blocks(const Particles& particles, const Flow& flow, double a, Matrix& blocks) const;

  Index count_, width_;
  Vector root_masses_, root_rates_;  ///< Of each weight, particle by particle. A frozen one has rate 0.
  Matrix features_;                  ///< ∂f/∂(metric variables) on the rows, over √n.
  Vector curvature_;                 ///< ℓ″ on the rows.
  std::unique_ptr<Factor> factor_;
};

}  // namespace rhoflow
