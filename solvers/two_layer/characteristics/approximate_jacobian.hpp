#pragma once

#include <vector>

#include "models/two_layer/kinks/walker_pool.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// c = 1 − 1/√2 makes the residual step L-stable.
inline constexpr double stage_weight = 0.29289321881345248;

/// The linear response of f to the mean residual over a step h: δf ≈ Z δr̄, with Z = hK/n. It serves as the
/// Jacobian of a quasi-Newton iteration, so it may be out of date and of low rank. With fewer landmark rows
/// than rows it is the Nyström approximation (Williams and Seeger, 2001), and no n×n matrix is formed.
///
/// For a general loss δr = −D δf, where D = diag ℓ″ is I for the squared loss. Then Z = D hK/n, and its
/// symmetric form √D (hK/n) √D is what is factored.
class ApproximateJacobian {
 public:
  ApproximateJacobian(const Problem& problem, const Planes& planes, WalkerPool& walker_pool)
      : problem_(problem), planes_(planes), walker_pool_(walker_pool) {}

  /// Σ μ |Θ|² if θ is trained, plus Σ μ θ² if Θ is, since each layer's gradient scales with the other layer.
  /// Times (rms |x|)², it bounds the largest eigenvalue of K/n.
  double kernel_moment(ParticleView particles) const;

  /// The most landmarks that memory allows.
  Index highest_rank() const;

  /// Computes K at these particles. It leaves out motion normal to the planes on which a particle slides.
  void measure(ParticleView particles, const Vector& residual, Index rank);
  /// The cost of that, in advections of all the particles.
  double cost_in_advections() const { return cost_in_advections_; }

  /// Whether K is consistent with a move of length `distance` having changed f by `change`. By
  /// Cauchy–Schwarz, that needs |δfᵢ| ≤ √Kᵢᵢ distance + noise on each landmark row.
  bool accounts_for(const Vector& change, double distance, double noise) const;

  /// Prepares Z for a step of about this size.
  void set_step(double step);
  /// The same with a curvature for each row.
  void set_step(double step, const Vector& curvature);
  /// An estimate of the largest eigenvalue of Z that the landmarks miss.
  double missed() const { return missed_; }

  /// Z v
  Vector apply(const Vector& vector) const;
  /// v · (hK/n) v, with an allowance for what the landmarks miss.
  double energy(const Vector& vector) const;
  /// (I + cZ)⁻¹ v
  Vector solve(Vector vector) const;

 private:
  Index rank() const { return std::ssize(landmarks_); }
  bool is_full() const { return rank() == problem_.train->size(); }
  void add_products(const Eigen::Ref<const Matrix>& features, MatrixSpan sum) const;
  void add_particles(ParticleView particles, Index first, Index count, const FrozenResidual& residual,
                     double negligible, VectorSpan sums);
  void factor_low_rank();
  Vector apply_symmetric(const Vector& vector) const;
  Vector solve_symmetric(Vector vector) const;

  const Problem& problem_;
  const Planes& planes_;
  WalkerPool& walker_pool_;

  std::vector<Index> landmarks_;
  Matrix kernel_, radial_;  ///< The landmarks' rows of K/n, and of its part that weight decay does not damp.
  double cost_in_advections_ = 0;

  double step_ = 0, missed_ = 0;
  Vector root_curvature_;  ///< √D; empty for I.
  Matrix response_;        ///< Z, or at low rank F with Z = FᵀF.
  Matrix factor_;          ///< The Cholesky factor of I + cZ, or at low rank of I + cFFᵀ.
};

}  // namespace rhoflow
