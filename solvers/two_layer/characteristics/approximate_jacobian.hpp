#pragma once

#include <vector>

#include "models/two_layer/kinks/survey.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// c = 1 − 1/√2 makes the residual step L-stable.
inline constexpr double stage_weight = 0.29289321881345248;

/// How f answers to the mean residual over a step h: δf ≈ Z δr̄, with Z = hK/n. It only steers the iteration,
/// so it may be out of date, and of low rank: with fewer landmark rows than rows it is Nyström's
/// approximation from the landmarks' columns, and no n×n matrix is formed.
///
/// The residual answers to f through the loss's curvature D, a diagonal matrix that is I for the squared
/// loss. With any other Z is D hK/n, and what is factored is its symmetric form √D (hK/n) √D.
class ApproximateJacobian {
 public:
  ApproximateJacobian(const Problem& problem, const Planes& planes, Survey& survey)
      : problem_(problem), planes_(planes), survey_(survey) {}

  /// Σ μ of the squared weights that K is made of, since a trained layer's gradient is as large as the other
  /// layer. Times (rms |x|)² it bounds the rate of the stiffest mode.
  double kernel_moment(ParticleView particles) const;

  /// The most landmarks that memory allows.
  Index highest_rank() const;

  /// Measures K at these particles. Directions in which they slide do not count: they cannot move that way.
  void measure(ParticleView particles, const Vector& residual, Index rank);
  /// What that cost, in sweeps.
  double cost_in_sweeps() const { return cost_in_sweeps_; }

  /// Whether this K lets a move of the particles by `distance` change f by `change`, give or take `noise`:
  /// |δfᵢ| ≤ √Kᵢᵢ distance, on each landmark.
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
  Survey& survey_;

  std::vector<Index> landmarks_;
  Matrix kernel_, radial_;  ///< The landmarks' rows of K/n, and of its part that weight decay does not damp.
  double cost_in_sweeps_ = 0;

  double step_ = 0, missed_ = 0;
  Vector root_curvature_;  ///< √D; empty for I.
  Matrix response_;        ///< Z, or at low rank F with Z = FᵀF.
  Matrix factor_;          ///< Cholesky's, of I + cZ or of I + cFFᵀ.
};

}  // namespace rhoflow
