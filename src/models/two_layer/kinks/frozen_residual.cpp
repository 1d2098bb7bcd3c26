#include "models/two_layer/kinks/frozen_residual.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "models/two_layer/kinks/walker.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// The starts of the search. Each costs one ascent, and more make it likelier to find the global maximum.
constexpr Index strongest_rows = 16;
constexpr Index random_starts = 16;

// Φ is linear between neighbouring planes, so one pass round the circle sees every sector's best direction.
Vector best_on_circle(const Planes& planes, const Pulls& pulls) {
  constexpr double pi = std::numbers::pi;
  struct Crossing {
    double angle;
    Eigen::Vector2d change;
  };
  std::vector<Crossing> crossings{{pi, {0, 0}}};
  Eigen::Vector2d force(0, 0);
  if (pulls.everywhere.size() > 0) force = pulls.everywhere.head<2>();
  for (Index plane = 0; plane < planes.count(); ++plane) {
    const Eigen::Vector2d normal = planes.normal(plane).head<2>();
    const double entry = std::atan2(-normal.x(), normal.y()), exit = entry > 0 ? entry - pi : entry + pi;
    const Eigen::Vector2d jump = (pulls.above[plane] - pulls.below[plane]) * normal;
    force += (exit < entry ? pulls.above[plane] : pulls.below[plane]) * normal;
    crossings.push_back({entry, jump});
    crossings.push_back({exit, -jump});
  }
  std::ranges::stable_sort(crossings, {}, &Crossing::angle);
  double from = -pi, best = -HUGE_VAL;
  Vector direction = Vector::Zero(planes.width());
  for (const Crossing& crossing : crossings) {
    for (const double angle :
         {std::clamp(std::atan2(force.y(), force.x()), from, crossing.angle), crossing.angle}) {
      const Eigen::Vector2d unit(std::cos(angle), std::sin(angle));
      if (force.dot(unit) <= best) continue;
      best = force.dot(unit);
      direction.head<2>() = unit;
    }
    from = crossing.angle;
    force += crossing.change;
  }
  return direction;
}

std::vector<Vector> starting_directions(const Planes& planes, const Pulls& pulls, const Matrix& extra) {
  if (planes.dim() == 2) return {best_on_circle(planes, pulls)};
  std::vector<Vector> starts;
  const auto add = [&](const Vector& direction) {
    starts.emplace_back(Vector::Zero(planes.width())).head(planes.dim()) = direction.head(planes.dim());
  };
  std::vector<Index> order(planes.count());
  std::iota(order.begin(), order.end(), 0);
  const auto gain = [&](Index plane) { return std::max(pulls.above[plane], -pulls.below[plane]); };
  const Index strongest = std::min(strongest_rows, planes.count());
  std::ranges::partial_sort(order, order.begin() + strongest, std::greater(), gain);
  for (Index k = 0; k < strongest; ++k) {
    add((pulls.above[order[k]] == gain(order[k]) ? 1 : -1) * planes.normal(order[k]));
  }
  for (Index k = 0; k < random_starts / 2; ++k) {
    const Vector direction = Random(0, Purpose::directions, k + 1).unit_vector(planes.dim());
    add(direction);
    add(-direction);
  }
  for (Index k = 0; k < extra.rows(); ++k) add(extra.row(k));
  return starts;
}

}  // namespace

SphereMaximum maximise_on_sphere(const Planes& planes, const Pulls& pulls, const Matrix& extra) {
  Walker walker(planes);
  SphereMaximum best{-HUGE_VAL, {}};
  for (const Vector& start : starting_directions(planes, pulls, extra)) {
    walker.start(start, pulls);
    const double value = climb(walker);
    if (value > best.value) best = {value, walker.direction()};
  }
  return best;
}

const Vector* FrozenResidual::way_out(double sign) const {
  const std::lock_guard lock(mutex_);
  std::optional<SphereMaximum>& maximum = maxima_[sign < 0 ? 1 : 0];
  if (!maximum) maximum = maximise_on_sphere(planes_, pulls(sign));
  return maximum->value > 100 * pulls(sign).noise ? &maximum->direction : nullptr;
}

}  // namespace rhoflow
