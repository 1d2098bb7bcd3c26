#pragma once

#include <span>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// E f(X) ≈ Σ weights · f(nodes), for X ~ N(0, 1).
struct NormalRule {
  Eigen::ArrayXd nodes, weights;
};

/// The widest panel on which a rule resolves the normal density.
inline constexpr double widest_panel = 3;

/// Gauss–Legendre panels on |X| ≤ `reach`, which end at the `cuts` and are no wider than `width`.
NormalRule panel_rule(std::vector<double> cuts, double reach, double width = widest_panel);

/// The trapezoidal rule on |X| ≤ `reach`. It is exact for wave numbers of f times the density up to
/// 2π/`step`.
NormalRule even_rule(double reach, double step);

/// Gauss's rule for the symmetric law whose orthonormal polynomials obey x p_n = b_(n+1) p_(n+1) + b_n
/// p_(n−1). `links` are b_1, b_2, …, and the rule has one node more.
NormalRule gauss_rule(const Vector& links);
/// The same for N(0, 1), whose b_n is √n.
NormalRule gauss_rule(Index count);

/// The 12-point Gauss–Hermite rule, which is exact up to degree 23.
const NormalRule& hermite_rule();

/// Appends the X with |X| < `reach` at which mean + deviation · X is one of the ascending `knots`.
void add_cuts(std::span<const double> knots, double mean, double deviation, double reach,
              std::vector<double>& cuts);

}  // namespace rhoflow
