#include "curvature/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "curvature/eigenpairs.hpp"
#include "curvature/kinks.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"

namespace rhoflow {
namespace {

// An eigenvalue below this fraction of the largest cannot be told from 0, given the error of the products.
constexpr double resolution = 1e-8;
// Near a degenerate stationary point, a Newton step removes at least half of an eigenvalue that vanishes
// there, so a factor of 2 is needed. The rest allows for the step being truncated.
constexpr double safety = 5;
// An eigenvalue within the margin of 0 counts as flat only if it is below this fraction of ω. Otherwise the
// verdict is undecided.
constexpr double nearly_flat = 1e-3;

using Verdict = Curvature::Verdict;

// The δ that minimises |Hδ + ∇J|² + (damping |δ|)² in a Krylov space of the gradient.
Vector newton_step(HessianOperator& hessian, double damping) {
  constexpr Index most_vectors = 200, fewest_vectors = 30, most_entries = 10'000'000;
  const Vector gradient = hessian.gradient();
  const Index most =
      std::min(std::clamp(most_entries / hessian.size(), fewest_vectors, most_vectors), hessian.directions());
  Matrix basis(most, hessian.size()), images(most, hessian.size());
  Index count = 0;
  for (Vector next = gradient; count < most && next.stableNorm() > (count > 0 ? 1e-3 * damping : 0);) {
    check_cancelled();
    next.stableNormalize();
    basis.row(count) = next;
    next = hessian.times(next);
    images.row(count++) = next;
    for (int pass = 0; pass < 2; ++pass) {
      next -= dense::transposed_times(basis.topRows(count), dense::times(basis.topRows(count), next));
      hessian.leave_out(next);
    }
  }
  if (count == 0) return Vector::Zero(hessian.size());
  const dense::Singular parts = dense::singular(images.topRows(count));
  const Eigen::ArrayXd values = parts.values;
  const Vector along =
      -dense::times(parts.right, gradient).array() * values / (values.square() + damping * damping);
  return dense::transposed_times(basis.topRows(count), dense::times(parts.left, along));
}

// A run stops short of the stationary point. This is how much an eigenvalue changes on the rest of the way,
// to first order.
double change_to_come(HessianOperator& hessian, const Eigenpair& pair, const Vector& to_come) {
  constexpr double share_of_step = 1.0 / 16;
  const std::unique_ptr<HessianOperator> nearer = hessian.moved(share_of_step * to_come);
  Vector vector = pair.vector;
  nearer->leave_out(vector);
  return std::abs(vector.dot(nearer->times(vector)) - pair.value) / share_of_step;
}

Vector values_of(const std::vector<Eigenpair>& pairs, double& error) {
  Vector values(pairs.size());
  for (Index k = 0; k < values.size(); ++k) {
    values[k] = pairs[k].value;
    error = std::max(error, pairs[k].residual);
  }
  return values;
}

void leave_undecided(Curvature& found, std::string grounds) {
  found.verdict = Verdict::undecided;
  found.grounds = std::move(grounds);
}

// The eigenvalues are those of one smooth piece of J. `way_down` is a unit vector, or empty.
void judge_kinks(HessianOperator& hessian, const Scales& scales, Vector to_come, Curvature& found,
                 Vector& way_down) {
  KinkSurvey survey(hessian, scales, std::move(to_come));
  if (found.verdict == Verdict::saddle) {
    way_down = survey.confirmed_way_down(way_down, found.least[0]);
    if (way_down.size() > 0) return;
    found.verdict = Verdict::flat;
    found.margin = -found.least[0];
    if (found.margin > nearly_flat * scales.rate())
      leave_undecided(found, "J does not fall along the eigenvector of the Hessian's negative eigenvalue");
  }
  if (found.verdict == Verdict::flat && survey.is_at_floor()) return;
  hessian.show_neurons(survey);
  if (survey.way_down().size() > 0) {
    found.verdict = Verdict::saddle;
    found.grounds = "J falls at first order across a kink, which the Hessian does not show";
    way_down = survey.way_down();
  } else if (!survey.doubt().empty()) {
    leave_undecided(found, survey.doubt());
  } else if (found.verdict != Verdict::flat && survey.is_softer()) {
    leave_undecided(found, "a neuron lies on a kink of σ without sliding on it, and J has no Hessian there");
  }
}

}  // namespace

Judgement judge_curvature(HessianOperator& hessian, const Scales& scales, bool is_at_rest, Index count,
                          Index products) {
  const Extremes extremes = extreme_eigenpairs(hessian, {count, count, products});
  Judgement judgement;
  Curvature& found = judgement.curvature;
  found.directions = hessian.directions();
  found.least = values_of(extremes.least, found.error);
  found.greatest = values_of(extremes.greatest, found.error);
  if (is_at_rest) found.verdict = Verdict::flat;

  Vector to_come = Vector::Zero(hessian.size()), way_down;
  if (!extremes.least.empty()) {
    const Eigenpair& least = extremes.least[0];
    const double rounding = resolution * std::max(-least.value, found.greatest[0]);
    // A Rayleigh quotient is never below the least eigenvalue, so a negative one needs no convergence. A
    // positive one may be a blend of 0 and others until it is well clear of its residual.
    found.margin = rounding + (least.value > 0 ? safety * least.residual : 0);
    const bool has_sign = is_at_rest && std::abs(least.value) > found.margin;
    if (has_sign || (is_at_rest && hessian.has_kinks() && rounding > 0))
      to_come = newton_step(hessian, rounding);
    if (has_sign) {
      found.margin += safety * change_to_come(hessian, least, to_come);
      if (std::abs(least.value) > found.margin) {
        found.verdict = least.value > 0 ? Verdict::strict_minimum : Verdict::saddle;
      } else if (std::abs(least.value) > nearly_flat * scales.rate()) {
        leave_undecided(found, fmt::format("the Hessian's least eigenvalue is {:.2g}, and the motion that is "
                                           "left could change it by {:.2g}",
                                           least.value, found.margin));
      }
    }
    if (least.value < -found.margin)
      way_down = (hessian.gradient().dot(least.vector) > 0 ? -1 : 1) * least.vector;
  }
  if (is_at_rest && hessian.has_kinks()) judge_kinks(hessian, scales, std::move(to_come), found, way_down);
  if (way_down.size() > 0) judgement.way_down = hessian.as_weights(way_down);
  return judgement;
}

std::string_view name(Curvature::Verdict verdict) {
  return std::array{"strict minimum", "saddle", "flat", "not at rest",
                    "undecided"}[static_cast<std::size_t>(verdict)];
}

std::string Curvature::conclusion() const {
  if (verdict == Verdict::not_at_rest)
    return "The weights are not at rest, so this is neither a minimum nor a saddle.";
  if (!grounds.empty())
    return fmt::format("This point of rest is {}: {}.",
                       verdict == Verdict::saddle ? "a saddle" : name(verdict), grounds);
  if (least.size() == 0) return "No weight is free to move.";
  if (verdict == Verdict::flat) {
    return fmt::format(
        "This point of rest is flat: the Hessian's least eigenvalue, {:.2g}, is within {:.2g} of 0.",
        least[0], margin);
  }
  return fmt::format("This point of rest is a {}: the Hessian's least eigenvalue is {:.6g}.", name(verdict),
                     least[0]);
}

}  // namespace rhoflow
