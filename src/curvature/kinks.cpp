#include "curvature/kinks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "support/cancel.hpp"
#include "support/dense.hpp"

namespace rhoflow {
namespace {

// The most directions across kinks that are tried before the verdict is left undecided. Each costs a few
// evaluations of J.
constexpr double most_edges = 2000;
// Unit vectors with a smaller component than this along each other are orthogonal.
constexpr double orthogonal = 1e-7;
// A truncated Newton step underestimates the remaining fall of J, so that is multiplied by this.
constexpr double safety_of_fall = 5;
// A Newton step covers all of the distance to a simple zero, and a third of that to a triple one. So a point
// counts as the flow's destination if the step leaves at most this fraction of the distance.
constexpr double left_by_newton = 0.7;
// In units of resolved_length(). A longer Newton step runs along a flat valley, and does not predict where
// the flow ends.
constexpr double furthest_move = 100;

struct Kink {
  Vector normal;    // Of length 1.
  double distance;  // Along the normal, from the weights to the kink.
  bool is_reached;  // The stationary point lies on it.
  bool is_held;
};

// The distinct kinks that are within `resolved` of a neuron, or that its `step` heads for from within `far`.
// Nothing if there are too many.
std::optional<std::vector<Kink>> kinks_near(const HiddenNeuron& neuron, const std::vector<double>& knots,
                                            const Vector& step, double resolved, double far) {
  const double rounding = 1e-5 * resolved;
  std::vector<Kink> kinks;
  for (Index i = 0; i < neuron.heights.size(); ++i) {
    const auto input = neuron.inputs.row(i);
    const double length = input.norm();
    if (length == 0) continue;
    for (const double knot : knots) {
      const double distance = (knot - neuron.heights[i]) / (neuron.gain * length);
      if (std::abs(distance) > far) continue;
      const double covered = input.dot(step) / length / distance;
      if (std::abs(distance) > resolved && covered < 1 - left_by_newton) continue;
      Kink kink{input / length, distance,
                std::abs(distance) <= rounding || std::abs(1 - covered) <= left_by_newton,
                !neuron.is_held.empty() && neuron.is_held[i]};
      const auto is_same = [&](const Kink& other) {
        const double sign = std::copysign(1, other.normal.dot(kink.normal));
        return (sign * other.normal - kink.normal).norm() <= orthogonal &&
               std::abs(sign * other.distance - distance) <= rounding;
      };
      if (std::ranges::none_of(kinks, is_same)) kinks.push_back(std::move(kink));
      if (static_cast<double>(kinks.size()) > most_edges) return std::nullopt;
    }
  }
  return kinks;
}

// Orthonormal rows with the span of these.
Matrix span_of(const Matrix& rows) {
  if (rows.rows() == 0) return rows;
  const dense::Singular parts = dense::singular(rows);
  return parts.right.topRows((parts.values.array() > orthogonal).count());
}

// To first order, J is linear in each cone between a neuron's kinks, so if it falls anywhere it falls along
// an edge of a cone. An edge stays on rank − 1 independent kinks and leaves the others. Returns the edges up
// to sign, or nothing if there are over `most`.
std::optional<std::vector<Vector>> edges_between(const std::vector<Kink>& kinks, double most) {
  const Index count = std::ssize(kinks);
  Matrix normals(count, kinks[0].normal.size());
  for (Index k = 0; k < count; ++k) normals.row(k) = kinks[k].normal;
  const Matrix span = span_of(normals);
  const Index kept_count = span.rows() - 1;
  double subsets = 1;
  for (Index k = 0; k < kept_count; ++k)
    subsets *= static_cast<double>(count - k) / static_cast<double>(k + 1);
  if (subsets > most) return std::nullopt;

  std::vector<Vector> edges;
  std::vector<char> is_kept(count);
  std::fill_n(is_kept.begin(), kept_count, 1);
  do {
    check_cancelled();
    std::vector<Index> kept;
    for (Index k = 0; k < count; ++k) {
      if (is_kept[k] != 0) kept.push_back(k);
    }
    const Matrix along = span_of(normals(kept, Eigen::indexing::all));
    if (along.rows() < kept_count) continue;
    Matrix across = span;
    if (kept_count > 0) dense::add_product(dense::row_products(span, along), along, across, -1);
    Index longest = 0;
    across.rowwise().squaredNorm().maxCoeff(&longest);
    edges.emplace_back(across.row(longest).normalized());
  } while (std::ranges::prev_permutation(is_kept).found);
  return edges;
}

}  // namespace

double natural_length(const Scales& scales) {
  return scales.target / std::sqrt(scales.rate());
}

double resolved_length(const Scales& scales, double share) {
  return weight_resolution * natural_length(scales) * std::sqrt(share);
}

// As a neuron shrinks, its part of f passes into the residual, which lowers its rate of shrinking by at most
// (length / natural length)² ω. If it shrinks faster than that, and than `least_rate` ω, it goes to 0.
bool is_vanishing(const Scales& scales, double share, double length, double shrinking) {
  constexpr double least_rate = 1e-5;
  return length <= resolved_length(scales, share) ||
         shrinking > std::max(std::pow(length / natural_length(scales), 2), least_rate) * scales.rate();
}

KinkSurvey::KinkSurvey(HessianOperator& hessian, const Scales& scales, Vector to_come)
    : hessian_(hessian),
      scales_(scales),
      to_come_(std::move(to_come)),
      gradient_(hessian.gradient()),
      objective_(hessian.objective(Vector::Zero(hessian.size()))),
      rounding_(1e-14 * (objective_ + scales.target * scales.target)),
      fall_to_come_(std::abs(gradient_.dot(to_come_)) / 2) {}

bool KinkSurvey::is_at_floor() const {
  constexpr double negligible = 1e-6;
  return objective_ <= safety_of_fall * fall_to_come_ + negligible * scales_.target * scales_.target;
}

void KinkSurvey::give_up(std::string reason) {
  if (doubt_.empty()) doubt_ = std::move(reason);
}

void KinkSurvey::add(const HiddenNeuron& neuron, const std::vector<double>& knots) {
  if (way_down_.size() > 0) return;
  const double resolved = resolved_length(scales_, neuron.share), outgoing = neuron.outgoing_weights.norm();
  const Vector outgoing_to_come = to_come_(neuron.outgoing);
  // If its outgoing weights are 0, its kinks affect J only at second order, through a change of those
  // weights.
  const bool is_silent = !neuron.outgoing.empty() &&
                         (outgoing <= resolved ||
                          (outgoing <= furthest_move * resolved &&
                           (neuron.outgoing_weights + outgoing_to_come).norm() <= left_by_newton * outgoing));
  const auto kinks = kinks_near(neuron, knots, to_come_(neuron.incoming), resolved,
                                is_silent ? HUGE_VAL : furthest_move * resolved);
  if (kinks && std::ranges::all_of(*kinks, &Kink::is_held)) return;
  if (is_silent)
    return give_up("a neuron whose outgoing weights are 0 lies on a kink, where J has no Hessian");
  const auto edges = kinks ? edges_between(*kinks, most_edges - edges_) : std::nullopt;
  if (!kinks || !edges) return give_up("it lies on too many kinks to try every way across them");

  for (const Vector& edge : *edges) {
    for (const double sign : {1, -1}) {
      Crossing crossing{.nearest = HUGE_VAL, .is_reached = false};
      for (const Kink& kink : *kinks) {
        const double speed = sign * kink.normal.dot(edge);
        if (kink.is_held || std::abs(speed) <= orthogonal) continue;
        const double way = kink.distance / speed;
        if ((way < 0 && !kink.is_reached) || std::abs(way) > 10 * furthest_move * resolved) continue;
        crossing = {std::min(crossing.nearest, std::abs(way)), std::max(crossing.furthest, std::abs(way)),
                    crossing.is_reached || kink.is_reached};
      }
      if (std::isfinite(crossing.nearest)) try_step(neuron.incoming, sign * edge, crossing, resolved);
    }
  }
}

void KinkSurvey::add_direction(const std::vector<Index>& places, const Vector& direction, double share) {
  try_step(places, direction, {}, resolved_length(scales_, share));
}

// Beyond a concave kink J falls at first order, until its curvature takes over. So steps of several lengths
// are tried.
void KinkSurvey::try_step(const std::vector<Index>& places, const Vector& direction, const Crossing& crossing,
                          double resolved) {
  if (way_down_.size() > 0) return;
  check_cancelled();
  edges_ += 0.5;
  Vector step = Vector::Zero(hessian_.size());
  step(places) = direction;
  Vector counted = step;
  hessian_.leave_out(counted);
  const double slope = gradient_.dot(counted), bend = counted.dot(hessian_.times(counted));
  // The eigenvalues say nothing of a direction that is left out, so J must rise along it at first order.
  const bool is_left_out = counted.squaredNorm() < 0.99;
  const double least_slope = weight_resolution * scales_.speed() / 10;
  const double longest = 4 * std::max(resolved, crossing.furthest);
  const double shortest = std::max(2 * crossing.nearest, 1e-3 * resolved);
  for (Index k = 0; longest / std::pow(4, k) >= shortest / 2; ++k) {
    const double length = longest / std::pow(4, k);
    const double change = hessian_.objective(length * step) - objective_;
    const double quadratic = bend * length * length / 2, expected = slope * length + quadratic;
    const double least_change =
        is_left_out ? (slope + least_slope) * length : expected - std::abs(quadratic) / 10;
    if (crossing.is_reached && change < least_change - rounding_) is_softer_ = true;
    const double fall = 2 * std::min(expected, 0.0) - change - rounding_;
    if (fall <= 0) continue;
    if (crossing.is_reached && fall > safety_of_fall * fall_to_come_) {
      way_down_ = step;
      return;
    }
    give_up("J falls beyond a kink that is too near to say on which side of it the flow ends");
  }
}

Vector KinkSurvey::confirmed_way_down(const Vector& vector, double eigenvalue) const {
  const double slope = gradient_.dot(vector), downhill = slope > 0 ? -1 : 1;
  for (const double sign : {downhill, -downhill}) {
    for (const double share : {1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
      const double length = share * natural_length(scales_);
      const double change = hessian_.objective(sign * length * vector) - objective_;
      if (change < std::min(sign * slope * length, 0.0) + eigenvalue * length * length / 4 - rounding_)
        return sign * vector;
    }
  }
  return {};
}

}  // namespace rhoflow
