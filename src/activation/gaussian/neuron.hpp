#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "activation/function.hpp"
#include "activation/gaussian/bivariate.hpp"
#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// An activation without a width, and what integrating it needs to know.
class Integrand {
 public:
  explicit Integrand(Activation activation);
  Integrand(const Integrand&) = delete;
  Integrand& operator=(const Integrand&) = delete;

  /// σ and σ′, as two rows.
  Matrix at(const Eigen::ArrayXd& heights) const;

  /// Between neighbouring knots a polynomial fits σ to rounding. The breaks are the knots where σ is not
  /// smooth.
  std::span<const double> knots, breaks;
  bool jumps = false;
  /// The wave number past which the Fourier transform of σ′ is below rounding; infinite if that is not known.
  double bandwidth = HUGE_VAL;
  std::optional<SumOfRamps> as_ramps;

 private:
  Activation activation_;
  Ramp own_ramp_;
};

/// The fewest terms of a neuron's Hermite series.
inline constexpr Index shortest_series = 32;

/// The longest series that is worth computing for each of `count` neurons. This changes only the speed: a
/// pair whose series is too short is integrated in another way.
Index longest_series(const Integrand& integrand, Index count);

/// σ(u) for u = mean + deviation · X and X ~ N(0, 1), prepared for its expectations with other neurons.
class GaussianNeuron {
 public:
  static constexpr int highest_order = 4;
  /// `tails` has an entry for each multiple of this many terms.
  static constexpr Index stride = 4;

  GaussianNeuron() = default;
  /// The integrand must outlive it.
  GaussianNeuron(const Integrand& integrand, double mean, double deviation, Index most_terms = 256);
  /// For σ = He_degree.
  static GaussianNeuron hermite(Index degree, double mean, double deviation);

  const Integrand* integrand = nullptr;  ///< Null for a Hermite polynomial, whose series ends.
  double mean = 0, deviation = 0;
  /// Row k is E[σ⁽ᵖ⁾(u) He_k(X)]/√k! for each order p, times deviation^(p − 1) from p = 2 on.
  Eigen::Matrix<double, Eigen::Dynamic, highest_order + 1, Eigen::RowMajor> series;
  /// The relative norm of what the first 0, `stride`, 2 `stride`, … terms leave of σ or of σ′, whichever is
  /// larger.
  std::vector<double> tails;
  double reach = 0;  ///< |X| beyond this adds nothing to a product.
  /// For a sum of ramps: √(deviation² + blur²), and each ramp's threshold in that unit.
  double blurred = 0;
  std::vector<Threshold> thresholds;

 private:
  void fill_series(const Matrix& coefficients, Index terms);
};

}  // namespace rhoflow
