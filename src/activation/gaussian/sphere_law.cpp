#include "activation/gaussian/sphere_law.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "support/in_doubles.hpp"

namespace rhoflow {
namespace {

// With these, the cubics of the table are good to 1e-13, and what lies beyond it is below 1e-19.
constexpr Index table_cells = 3072;
constexpr double normal_reach = 9;
constexpr double normal_peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

}  // namespace

SphereMap::SphereMap(double dim)
    : freedom_(dim - 1),
      peak_(std::isinf(dim) ? dim
                            : std::numbers::inv_sqrtpi /
                                  boost::math::tgamma_delta_ratio(freedom_ / 2, 0.5, InDoubles())) {}

double SphereMap::coordinate(double normal) const {
  return std::copysign(std::sqrt(-std::expm1(-normal * normal / freedom_)), normal);
}

// The density of t is peak · (1 − t²)^((D − 3)/2), and dt/dz = (1 − t²) z / ((D − 1) t).
double SphereMap::weight(double normal) const {
  const double t = coordinate(normal);
  return peak_ / normal_peak / freedom_ * (t == 0 ? std::sqrt(freedom_) : normal / t);
}

double SphereMap::normal(double coordinate) const {
  return std::copysign(std::sqrt(-freedom_ * std::log1p(-coordinate * coordinate)), coordinate);
}

SphereLaw::SphereLaw(double dim)
    : dim_(dim),
      map_(dim),
      reach_(std::min(std::sqrt(dim), normal_reach)),
      cells_per_unit_(table_cells / reach_) {
  // The value of the ramp, and its slope for one cell.
  const auto at = [&](Index node) {
    const double t = static_cast<double>(node) / cells_per_unit_;
    const double tail =
        std::isinf(dim) ? std::erfc(t / std::numbers::sqrt2)
                        : boost::math::ibetac(0.5, (dim - 1) / 2, std::min(t * t / dim, 1.0), InDoubles());
    return std::pair(edge(t) - t * tail / 2, -tail / 2 / cells_per_unit_);
  };
  auto [value, slope] = at(0);
  for (Index node = 1; node <= table_cells; ++node) {
    const auto [next_value, next_slope] = at(node);
    const double rise = next_value - value;
    cells_.push_back({value, slope, 3 * rise - 2 * slope - next_slope, slope + next_slope - 2 * rise});
    value = next_value;
    slope = next_slope;
  }
}

const SphereLaw& SphereLaw::normal() {
  static const SphereLaw law(HUGE_VAL);
  return law;
}

double SphereLaw::link(Index n) const {
  const auto k = static_cast<double>(n);
  if (n <= 1 || std::isinf(dim_)) return std::sqrt(k);
  return std::sqrt(k * dim_ * (k + dim_ - 3) / ((2 * k + dim_ - 2) * (2 * k + dim_ - 4)));
}

NormalRule SphereLaw::gauss(Index count) const {
  return gauss_rule(Vector(Vector::NullaryExpr(count - 1, [&](Index n) { return link(n + 1); })));
}

Matrix SphereLaw::weighted_polynomials(const NormalRule& rule, Index count) const {
  Matrix rows(count, rule.nodes.size());
  rows.row(0) = rule.weights;
  for (Index n = 1; n < count; ++n) {
    const double inverse = 1 / link(n);
    rows.row(n) = inverse * rows.row(n - 1).array() * rule.nodes.transpose() -
                  inverse * link(n - 1) * rows.row(std::max<Index>(n - 2, 0)).array();
  }
  return rows;
}

NormalRule SphereLaw::from_normal(NormalRule rule) const {
  for (Index k = 0; std::isfinite(dim_) && k < rule.nodes.size(); ++k) {
    rule.weights[k] *= map_.weight(rule.nodes[k]);
    rule.nodes[k] = std::sqrt(dim_) * map_.coordinate(rule.nodes[k]);
  }
  return rule;
}

double SphereLaw::to_normal(double eta) const {
  if (std::isinf(dim_)) return eta;
  return eta * eta < dim_ ? map_.normal(eta / std::sqrt(dim_)) : std::copysign(HUGE_VAL, eta);
}

double SphereLaw::beyond(double t) const {
  const double place = std::abs(t) * cells_per_unit_;
  double tail = 0;
  if (place < table_cells) {
    const auto index = static_cast<std::size_t>(place);
    const Cell& cell = cells_[index];
    const double share = place - static_cast<double>(index);
    tail = -cells_per_unit_ * (cell.c1 + share * (2 * cell.c2 + 3 * share * cell.c3));
  }
  return t < 0 ? 1 - tail : tail;
}

double SphereLaw::edge(double t) const {
  if (std::isinf(dim_)) return normal_peak * std::exp(-t * t / 2);
  if (!(t * t < dim_)) return 0;
  return map_.peak() * std::sqrt(dim_) / (dim_ - 1) * std::exp((dim_ - 1) / 2 * std::log1p(-t * t / dim_));
}

}  // namespace rhoflow
