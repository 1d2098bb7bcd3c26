#include "models/two_layer/optimum/sphere_potential.hpp"

#include <algorithm>
#include <limits>

#include "support/parallel.hpp"

namespace rhoflow {

Arrangement::Arrangement(const Matrix& inputs, const Slopes& slopes)
    : inputs(inputs), slopes(slopes), deviations(Vector::Zero(inputs.rows())) {
  const Planes planes(inputs);
  rows = planes.rows();
  normals.resize(planes.count(), planes.dim());
  for (Index p = 0; p < planes.count(); ++p) normals.row(p) = planes.normal(p).head(planes.dim());
  for (Index i = 0; i < inputs.rows(); ++i) {
    const auto [plane, length] = rows[i];
    if (plane >= 0) deviations[i] = (inputs.row(i) - length * normals.row(plane)).stableNorm();
  }
}

SpherePotential::SpherePotential(const Arrangement& arrangement, const Vector& weights)
    : normals(arrangement.normals),
      across(normals),
      linear(arrangement.slopes.odd * (arrangement.inputs.transpose() * weights)),
      bends(Vector::Zero(normals.rows())) {
  // Each term passes through fewer than 3n + d + 8 operations, each of which errs by at most ε/2.
  const double rounding =
      product(2, weights.size() + normals.cols() + 8, std::numeric_limits<double>::epsilon());
  const auto [odd, even] = arrangement.slopes;
  for (Index i = 0; i < weights.size(); ++i) {
    const auto [plane, length] = arrangement.rows[i];
    if (plane < 0) continue;
    bends[plane] += even * weights[i] * std::abs(length);
    slack += std::abs(weights[i]) * (arrangement.deviations[i] + rounding * std::abs(length));
  }
  slack *= std::abs(odd) + std::abs(even);
}

double SpherePotential::at(const Vector& direction) const {
  return linear.dot(direction) + bends.dot((across * direction).cwiseAbs());
}

void SpherePotential::add_tangents(Index plane, const Vector& near, Vector& scratch,
                                   BoundedLeastSquares& problem) const {
  const double most = -2 * bends[plane];
  scratch = -normals.row(plane);
  problem.add(scratch, {.most = most, .value = scratch.dot(near) < 0 ? most : 0});
}

// With the sides of the convex planes fixed, what is left is concave and below Φ. By the minimax theorem its
// maximum over the ball is the least length of its gradient over the tangents, and lies along that gradient.
// Most concave planes are too far off to be met, so they keep their tangents until one is crossed.
Vector SpherePotential::climb(Vector direction) const {
  constexpr int most_steps = 200;
  const Index batch = 8 + 4 * normals.cols();
  // What each plane has in the offset, as a multiple of its normal.
  Vector heights = across * direction, terms = (heights.array() < 0).select(-bends, bends);
  Vector offset = linear + across.transpose() * terms, scratch, trial = heights;
  std::vector<Index> fixed;
  for (Index p = 0; p < bends.size(); ++p) {
    if (bends[p] < 0) fixed.push_back(p);
  }
  const auto set_term = [&](Index p, double term) {
    if (term == terms[p]) return false;
    offset += (term - terms[p]) * normals.row(p).transpose();
    terms[p] = term;
    return true;
  };
  BoundedLeastSquares problem;
  problem.reset(offset);
  for (int step = 0; step < most_steps; ++step) {
    // The planes to free: at first the nearest, and then those that are crossed first on the way to the
    // trial.
    std::vector<std::pair<double, Index>> met;
    for (const Index p : fixed) {
      if (step == 0 || terms[p] * trial[p] > 0)
        met.emplace_back(std::abs(heights[p] / (step == 0 ? 1 : trial[p])), p);
    }
    if (std::ssize(met) > batch) std::ranges::nth_element(met, met.begin() + batch);
    met.resize(std::min(std::ssize(met), batch));
    for (const auto& [distance, p] : met) {
      add_tangents(p, direction, scratch, problem);
      set_term(p, -bends[p]);
      fixed.erase(std::ranges::lower_bound(fixed, p));
    }
    if (step > 0 && met.empty()) {
      direction = problem.sum().normalized();
      heights = trial;
      bool has_crossed = false;
      for (Index p = 0; p < bends.size(); ++p) {
        if (bends[p] > 0 && set_term(p, heights[p] < 0 ? -bends[p] : bends[p])) has_crossed = true;
      }
      if (!has_crossed) break;
    }
    problem.move_offset(offset);
    problem.solve(100 + 10 * problem.count());
    problem.refine();
    if (!(problem.sum().norm() > slack)) break;
    trial.noalias() = across * problem.sum();
  }
  return direction;
}

std::vector<UnitNeuron> local_maxima(const Arrangement& arrangement, const Vector& weights,
                                     std::vector<UnitNeuron> starts, Index count, Index round,
                                     const std::function<bool()>& is_over) {
  const SpherePotential plus(arrangement, weights), minus(arrangement, -weights);
  for (Index k = 0; k < count; ++k) {
    Random random(round, Purpose::directions, k);
    starts.push_back({random.unit_vector(arrangement.inputs.cols()), k % 2 == 0 ? 1.0 : -1.0});
  }
  parallel_for(std::ssize(starts), product(starts.size(), 100, plus.normals.size()), [&](Index k) {
    const SpherePotential& potential = starts[k].sign > 0 ? plus : minus;
    if (!is_over || !is_over()) starts[k].direction = potential.climb(starts[k].direction);
    starts[k].value = potential.at(starts[k].direction);
  });
  std::ranges::stable_sort(starts, std::greater(), &UnitNeuron::value);
  const auto repeats =
      std::unique(starts.begin(), starts.end(), [](const UnitNeuron& a, const UnitNeuron& b) {
        return a.sign == b.sign && (a.direction - b.direction).norm() < 1e-10;
      });
  starts.erase(repeats, starts.end());
  return starts;
}

}  // namespace rhoflow
