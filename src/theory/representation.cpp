#include "theory/representation.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

#include "data/hermite.hpp"
#include "measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {

Vector particle_weights(const Particles& particles) {
  Vector weights = particles.mass().cwiseProduct(particles.outer().cwiseAbs());
  for (Index j = 0; j < weights.size(); ++j) weights[j] *= inner_norm(particles, j);
  return weights;
}

Vector teacher_values(const Problem& problem, const Matrix& inputs) {
  const Encoding& encoding = problem.encoding;
  Matrix raw = inputs;
  for (Index k = 0; k < encoding.scale.size(); ++k) {
    raw.col(k) = raw.col(k).array() * encoding.scale[k] + encoding.shift[k];
  }
  return encoding.encode_targets(problem.hermite_degrees.empty()
                                     ? network(*problem.teacher, raw, problem.teacher_activation)
                                     : HermiteTarget(problem).values(raw));
}

std::optional<Vector> targets_at_points(const Problem& problem) {
  if (!problem.train) return teacher_values(problem, problem.points);
  // A subset of the rows keeps their order.
  Vector targets(problem.points.rows());
  Index point = 0;
  for (Index i = 0; i < problem.train->size() && point < targets.size(); ++i) {
    if (problem.train->inputs.row(i) == problem.points.row(point))
      targets[point++] = problem.train->targets[i];
  }
  return point == targets.size() ? std::optional(targets) : std::nullopt;
}

Matrix teacher_directions(const Problem& problem) {
  if (!problem.teacher) return {};
  const Encoding& encoding = problem.encoding;
  const Index inputs = encoding.scale.size();
  Matrix directions = problem.teacher->inner();
  for (auto direction : directions.rowwise()) {
    if (encoding.bias) direction[inputs] += direction.head(inputs).dot(encoding.shift);
    direction.head(inputs).array() *= encoding.scale.transpose().array();
    direction.normalize();
  }
  if (problem.hermite_degrees.empty()) return directions;
  // A Hermite polynomial is even or odd, so its direction has no sign.
  Matrix both(2 * directions.rows(), directions.cols());
  both << directions, -directions;
  return both;
}

double overlap(const Particles& particles, const Vector& weights, const Matrix& directions) {
  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    const Matrix products = dense::row_products(particles.inner().middleRows(first, count), directions);
    for (Index k = 0; k < count; ++k) {
      // The weight, less its factor |Θ|, which the product has.
      sum[0] +=
          particles.mass()[first + k] * std::abs(particles.outer()[first + k]) * products.row(k).maxCoeff();
    }
  };
  return sum_over_blocks({particles.count(), 1024}, 1, product(particles.count(), directions.size()),
                         add_block)[0] /
         weights.sum();
}

double count_directions(const Particles& particles, const Vector& weights, double budget) {
  constexpr double held_share = 0.99;
  constexpr std::size_t most_directions = 4096;
  const double chord = 2 * std::sin(std::numbers::pi / 360);
  const Index dim = particles.dim();

  std::vector<std::pair<double, Index>> heaviest(weights.size());
  for (Index j = 0; j < weights.size(); ++j) heaviest[j] = {weights[j], -j};
  std::ranges::make_heap(heaviest);
  // Near directions are near along any axis, so only a window of those that count need be compared.
  const Vector axis = Random(0, Purpose::directions).unit_vector(dim);
  std::multimap<double, Vector> counted;
  Vector direction(dim);
  for (double left = held_share * weights.sum(); left > 0 && !heaviest.empty(); heaviest.pop_back()) {
    std::ranges::pop_heap(heaviest);
    const Index j = -heaviest.back().second;
    left -= weights[j];
    direction = particles.inner().row(j) / inner_norm(particles, j);
    const double key = axis.dot(direction);
    const bool is_known = std::any_of(counted.lower_bound(key - chord), counted.upper_bound(key + chord),
                                      [&](const auto& other) {
                                        budget -= product(dim + 10, 4);
                                        return (other.second - direction).squaredNorm() <= chord * chord;
                                      });
    if (!is_known) counted.emplace(key, direction);
    if (budget < 0 || counted.size() > most_directions) return std::nan("");
  }
  return static_cast<double>(counted.size());
}

}  // namespace rhoflow
