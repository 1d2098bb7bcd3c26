#pragma once

#include <vector>

#include "activation/gaussian/rule.hpp"

namespace rhoflow {

/// Takes a standard normal z to one coordinate t of a uniform point on the unit sphere of ℝ^D, for D ≥ 2:
///
///     t = ±√(1 − exp(−z²/(D − 1))),    and E F(t) = E[weight(z) F(t(z))].
///
/// The map and its weight are analytic, so a rule for the normal law keeps its order.
class SphereMap {
 public:
  explicit SphereMap(double dim);

  double coordinate(double normal) const;
  double weight(double normal) const;
  /// The reverse of coordinate(), for |t| < 1.
  double normal(double coordinate) const;
  /// The density of t at 0.
  double peak() const { return peak_; }

 private:
  double freedom_, peak_;
};

/// The law of η = √D t, which has variance 1. For D = ∞ it is N(0, 1). Its orthonormal polynomials p_n are
/// Gegenbauer's, or then Hermite's.
class SphereLaw {
 public:
  explicit SphereLaw(double dim);
  static const SphereLaw& normal();

  double dim() const { return dim_; }
  /// The b_n of η p_n = b_(n+1) p_(n+1) + b_n p_(n−1).
  double link(Index n) const;
  NormalRule gauss(Index count) const;
  /// The rule's weights times p_n at its nodes, with a row for each n below `count`.
  Matrix weighted_polynomials(const NormalRule& rule, Index count) const;
  /// A rule for this law, from one for N(0, 1).
  NormalRule from_normal(NormalRule rule) const;
  /// The node of that rule that becomes η; infinite outside the support.
  double to_normal(double eta) const;

  /// E (η − t)₊
  double ramp(double t) const;
  /// P(η > t)
  double beyond(double t) const;
  /// E[η; η > t]
  double edge(double t) const;

 private:
  /// ramp() on one cell of t ≥ 0, as a cubic in the share of the cell.
  struct Cell {
    double c0, c1, c2, c3;
  };

  double dim_;
  SphereMap map_;
  double reach_, cells_per_unit_;
  std::vector<Cell> cells_;
};

inline double SphereLaw::ramp(double t) const {
  const double linear = t < 0 ? -t : 0, place = std::abs(t) * cells_per_unit_;
  if (!(place < static_cast<double>(cells_.size()))) return linear;
  const auto index = static_cast<std::size_t>(place);
  const auto& [c0, c1, c2, c3] = cells_[index];
  const double share = place - static_cast<double>(index);
  return linear + c0 + share * (c1 + share * (c2 + share * c3));
}

}  // namespace rhoflow
