#include "activation/gaussian/rule.hpp"

#include <boost/math/quadrature/gauss.hpp>

#include <algorithm>
#include <cmath>

#include "activation/gaussian/hermite_kernels.hpp"
#include "support/dense.hpp"

namespace rhoflow {

NormalRule panel_rule(std::vector<double> cuts, double reach, double width) {
  constexpr Index points = 15, middle = points / 2;
  using Legendre = boost::math::quadrature::gauss<double, points>;
  std::erase_if(cuts, [&](double cut) { return !(std::abs(cut) < reach); });
  cuts.insert(cuts.end(), {-reach, reach});
  std::ranges::sort(cuts);
  const auto panels_after = [&](std::size_t k) {
    return static_cast<Index>(std::ceil((cuts[k + 1] - cuts[k]) / width));
  };
  Index size = 0;
  for (std::size_t k = 0; k + 1 < cuts.size(); ++k) size += points * panels_after(k);

  NormalRule rule{Eigen::ArrayXd(size), Eigen::ArrayXd(size)};
  Index node = 0;
  for (std::size_t k = 0; k + 1 < cuts.size(); ++k) {
    const Index panels = panels_after(k);
    for (Index panel = 0; panel < panels; ++panel) {
      const double half = (cuts[k + 1] - cuts[k]) / static_cast<double>(2 * panels);
      const double centre = cuts[k] + half * static_cast<double>(2 * panel + 1);
      for (Index i = -middle; i <= middle; ++i, ++node) {
        rule.nodes[node] = centre + (i < 0 ? -half : half) * Legendre::abscissa()[std::abs(i)];
        rule.weights[node] = half * Legendre::weights()[std::abs(i)];
      }
    }
  }
  simd::weigh_by_density(rule.nodes.data(), rule.weights.data(), size);
  return rule;
}

NormalRule even_rule(double reach, double step) {
  const double side = std::ceil(reach / step);
  const auto size = 2 * static_cast<Index>(side) + 1;
  NormalRule rule{step * Eigen::ArrayXd::LinSpaced(size, -side, side), Eigen::ArrayXd::Constant(size, step)};
  simd::weigh_by_density(rule.nodes.data(), rule.weights.data(), size);
  return rule;
}

// Golub and Welsch (1969): the nodes are the eigenvalues of the Jacobi matrix of the recurrence. The weight
// of a node is 1/Σ p_n², which keeps its relative accuracy however small it is.
NormalRule gauss_rule(const Vector& links) {
  const Index count = links.size() + 1;
  Matrix recurrence = Matrix::Zero(count, count);
  recurrence.diagonal(1) = recurrence.diagonal(-1) = links;
  const Vector roots = dense::eigenvalues(recurrence);
  // Exactly symmetric, so that odd moments vanish.
  const Eigen::ArrayXd nodes = (roots - roots.reverse()) / 2;
  Eigen::ArrayXd now = Eigen::ArrayXd::Ones(count), before = 0 * now, squares = now;
  for (Index n = 0; n + 1 < count; ++n) {
    before = (nodes * now - (n > 0 ? links[n - 1] : 0) * before) / links[n];
    now.swap(before);
    squares += now.square();
  }
  return {nodes, squares.inverse() / squares.inverse().sum()};
}

NormalRule gauss_rule(Index count) {
  return gauss_rule(Vector(Vector::LinSpaced(count - 1, 1, static_cast<double>(count - 1)).cwiseSqrt()));
}

const NormalRule& hermite_rule() {
  static const NormalRule rule = gauss_rule(12);
  return rule;
}

void add_cuts(std::span<const double> knots, double mean, double deviation, double reach,
              std::vector<double>& cuts) {
  if (deviation == 0) return;
  const double spread = std::abs(deviation) * reach;
  for (auto knot = std::ranges::lower_bound(knots, mean - spread);
       knot != knots.end() && *knot <= mean + spread; ++knot)
    cuts.push_back((*knot - mean) / deviation);
}

}  // namespace rhoflow
