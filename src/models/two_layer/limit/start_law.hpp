#pragma once

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The distribution that a run's particles are drawn from, and randomised quadratures of it. Sums over a
/// quadrature are unbiased, and those of different seeds are independent.
class StartLaw {
 public:
  /// Both must outlive this.
  StartLaw(const Config& config, const Problem& problem);

  /// `width` is a power of two.
  Particles quadrature(Index width, Index seed) const;
  /// Half 0 or 1 of one, which is a quadrature too.
  Particles half_of(const Particles& whole, Index half) const;

  /// The dimension of the integral: that of the directions, and |Θ| and θ where they are random.
  Index coordinates() const;
  /// The least width whose halves are quadratures of the whole law.
  Index least_width() const;
  /// E|Θ|⁴ of the law over that of a quadrature, which is the ratio of their H. It differs from 1 where |Θ|
  /// is integrated out.
  double fourth_moment() const;
  /// Rescales a quadrature so that its flow is unchanged and its H is the law's too. This may add two
  /// particles.
  Particles with_radii(const Particles& quadrature) const;
  /// The factor by which a time check must tighten the tolerance, from this start.
  double check_tightness(const Scales& scales) const;

  bool is_symmetric() const { return is_symmetric_; }
  bool has_random_outer() const { return has_outer_; }
  bool has_unbounded_inner() const { return has_radius_; }
  bool has_unbounded_outer() const { return has_outer_ || (has_radius_ && is_balanced_); }

 private:
  bool is_on_sphere() const;
  Particles from_sobol_points(Config keys) const;

  const Config& config_;
  const Problem& problem_;
  bool is_balanced_;
  bool is_symmetric_;  ///< θ and −θ are as likely as each other.
  bool is_scale_free_;
  bool has_radius_, has_outer_;
  Particles atoms_;  ///< The law itself, if it is discrete.
};

struct WeightedLength {
  double value, weight;
};

/// The length of a Gaussian vector with a mean square of 1, and its weight in a quadrature, from a uniform v.
WeightedLength gaussian_length(Index dim, double v);

/// Whether σ(−z) = sign · σ(z).
bool has_parity(const Activation& activation, double sign);

}  // namespace rhoflow
