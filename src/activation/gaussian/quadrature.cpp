// Iterated quadrature over independent X and Y, where u is mean + deviation · X, and v has ρX + √(1 − ρ²) Y
// in place of X. Only σ and σ′ are evaluated: further derivatives come from Hermite moments, by parts.
#include <algorithm>
#include <array>
#include <cmath>

#include "activation/gaussian/expectations.hpp"
#include "activation/gaussian/rule.hpp"
#include "support/cancel.hpp"

namespace rhoflow {
namespace {

// Entry (i, j) of moments[a][b] is E[σ⁽ᵃ⁾(u) τ⁽ᵇ⁾(v) He_i(X) He_j(Y)].
using Moments = std::array<std::array<Eigen::Matrix4d, 2>, 2>;

Eigen::Vector4d hermites(double x) {
  return {1, x, x * x - 1, x * (x * x - 3)};
}

// The mean over Y convolves τ with a Gaussian of deviation `blur`. That smooths each break over a few `blur`,
// and makes knots unnecessary that are closer together than a panel of that scale.
std::vector<double> blurred_knots(const GaussianNeuron& v, double blur, double reach) {
  const std::span<const double> knots = v.integrand->knots;
  const auto first = std::ranges::lower_bound(knots, v.mean - reach * v.deviation),
             last = std::ranges::upper_bound(knots, v.mean + reach * v.deviation);
  std::vector<double> kept;
  for (auto knot = first; knot < last; ++knot) {
    if (kept.empty() || knot + 1 == last || knot[1] - kept.back() > widest_panel * blur)
      kept.push_back(*knot);
  }
  for (const double place : v.integrand->breaks) {
    for (const double blurs : {-8.5, -4.0, 0.0, 4.0, 8.5}) kept.push_back(place + blurs * blur);
  }
  std::ranges::sort(kept);
  return kept;
}

BlurredMoments blur_by_quadrature(const Integrand& integrand, double centre, double blur, double reach) {
  std::vector<double> cuts;
  add_cuts(integrand.knots, centre, blur, reach, cuts);
  const NormalRule panels = cuts.empty() ? NormalRule{} : panel_rule(cuts, reach);
  const NormalRule& rule = cuts.empty() ? hermite_rule() : panels;
  const Matrix values = integrand.at(centre + blur * rule.nodes);
  BlurredMoments sums = BlurredMoments::Zero();
  for (Index i = 0; i < values.cols(); ++i)
    sums +=
        (rule.weights[i] * Eigen::Vector2d(values(0, i), values(1, i))) * hermites(rule.nodes[i]).transpose();
  return sums;
}

Moments integrate(const GaussianNeuron& u, const GaussianNeuron& v, double cosine, double sine) {
  const double reach = std::max(u.reach, v.reach), along = v.deviation * cosine, blur = v.deviation * sine;
  std::vector<double> cuts;
  add_cuts(u.integrand->knots, u.mean, u.deviation, reach, cuts);
  add_cuts(blurred_knots(v, blur, reach), v.mean, along, reach, cuts);
  const NormalRule rule = panel_rule(std::move(cuts), reach);
  const Matrix own = u.integrand->at(u.mean + u.deviation * rule.nodes);
  const Eigen::ArrayXd centres = v.mean + along * rule.nodes;
  const Matrix sharp = blur == 0 ? v.integrand->at(centres) : Matrix();

  Moments moments;
  for (auto& pair : moments) pair.fill(Eigen::Matrix4d::Zero());
  BlurredMoments other = BlurredMoments::Zero();
  for (Index i = 0; i < centres.size(); ++i) {
    if (own(0, i) == 0 && own(1, i) == 0) continue;
    if (blur == 0) {
      other.col(0) = sharp.col(i);
    } else if (v.integrand->as_ramps) {
      other = blurred_moments(*v.integrand->as_ramps, centres[i], blur);
    } else {
      other = blur_by_quadrature(*v.integrand, centres[i], blur, reach);
    }
    const Eigen::Vector4d weights = rule.weights[i] * hermites(rule.nodes[i]);
    for (const int a : {0, 1}) {
      for (const int b : {0, 1}) moments[a][b] += (own(a, i) * weights) * other.row(b);
    }
  }
  return moments;
}

}  // namespace

// The moment (i, j) is the mean of i derivatives in X and j in Y. With D and E the derivatives in the
// standardised u and v, ∂_X = D + ρE and ∂_Y = √(1 − ρ²) E.
PairMeans expect_by_quadrature(const GaussianNeuron& u, const GaussianNeuron& v, double correlation,
                               int order) {
  // A closed form for the inner integral saves most of the work.
  if (order <= 2 && u.integrand->as_ramps && !v.integrand->as_ramps && !v.integrand->jumps)
    return expect_by_quadrature(v, u, correlation, order).transpose();
  check_cancelled();
  const bool has_spike = v.integrand->jumps && order > 0 && v.deviation > 0;
  // The delta in τ′ is found by differencing in Y, which divides by the sine. These are the least sines that
  // rounding allows at each order.
  const double least_sine = !has_spike ? 0 : (order > 2 ? 1e-4 : 1e-8);
  const double sine = std::max(std::sqrt((1 - correlation) * (1 + correlation)), least_sine);
  Moments moments = integrate(u, v, correlation, sine);
  if (has_spike) moments[1][1].leftCols<3>() = moments[1][0].rightCols<3>() / (sine * v.deviation);

  PairMeans means = PairMeans::Zero();
  means(0, 0) = moments[0][0](0, 0);
  if (order == 0) return means;
  // Each entry is a moment, less the entries that have more derivatives in v.
  const auto peel = [&](double moment, int p, int q) {
    for (int j = 1; j < p; ++j)
      moment -=
          choose(p - 1, j) * std::pow(correlation, j) * (q == 0 ? v.deviation : 1) * means(p - j, q + j);
    return moment;
  };
  for (int q = order - 1; q >= 0; --q) {
    for (int p = 1; p + q <= order; ++p) {
      if (q > 1 && sine == 0) continue;
      means(p, q) =
          peel(q == 0 ? moments[1][0](p - 1, 0) : moments[1][1](p - 1, q - 1) / std::pow(sine, q - 1), p, q);
    }
  }
  means(0, 1) = moments[0][1](0, 0);
  means(0, 2) = correlation * (moments[0][1](1, 0) - u.deviation * means(1, 1)) + sine * moments[0][1](0, 1);
  return means;
}

}  // namespace rhoflow
