#include "models/two_layer/analysis/representation.hpp"

#include "data/encoding.hpp"
#include "data/teacher.hpp"
#include "model/alignment.hpp"
#include "models/two_layer/measure/per_particle.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

Vector particle_weights(const Particles& particles) {
  return per_particle(particles, [&](Index j) {
    return particles.mass()[j] * std::abs(particles.outer()[j]) * inner_norm(particles, j);
  });
}

double barron_norm(const Particles& particles) {
  return integral(particles, per_particle(particles, [&](Index j) {
                    return particles.inner().row(j).lpNorm<1>() * std::abs(particles.outer()[j]);
                  }));
}

Vector teacher_values(const Problem& problem, const Matrix& inputs) {
  const Encoding& encoding = problem.encoding;
  return encoding.encode_targets(teach(problem, decode_inputs(encoding, inputs)));
}

std::optional<Vector> targets_at_points(const Problem& problem) {
  if (!problem.train) return teacher_values(problem, problem.points);
  const std::optional<Matrix> targets = targets_of_rows_at_points(problem);
  return targets ? std::optional<Vector>(targets->col(0)) : std::nullopt;
}

Matrix teacher_inner(const Problem& problem) {
  const Encoding& encoding = problem.encoding;
  const Index inputs = encoding.scale.size();
  Matrix inner = problem.teacher.value().inner();
  for (auto neuron : inner.rowwise()) {
    if (encoding.bias) neuron[inputs] += neuron.head(inputs).dot(encoding.shift);
    neuron.head(inputs).array() *= encoding.scale.transpose().array();
  }
  return inner;
}

Matrix teacher_directions(const Problem& problem) {
  if (!problem.teacher) return {};
  Matrix directions = teacher_inner(problem);
  for (auto direction : directions.rowwise()) direction.normalize();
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
  const double own = sum_over_blocks({particles.count(), 1024}, 1,
                                     product(particles.count(), directions.size()), add_block)[0];
  const double all = ranks_of(particles).sum(own);
  return all / ranks_of(particles).sum(weights.sum());
}

}  // namespace rhoflow
