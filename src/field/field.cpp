#include "rhoflow/field.hpp"

#include <fmt/format.h>

#include "field/flow.hpp"
#include "field/hermite_field.hpp"
#include "field/population.hpp"
#include "field/sampled.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow {

Vector Field::potential(ParticleView particles, const Matrix& directions) {
  // Φ is homogeneous of degree 1.
  return potential_gradient(particles, directions).cwiseProduct(directions).rowwise().sum();
}

Vector Field::target_potential(const Matrix& directions) {
  return potential({.dim = directions.cols()}, directions);
}

double Field::velocity(ParticleView particles, const Flow& flow, Vector& out) {
  out.resize(particles.count * (particles.dim + 1));
  const double loss = gradients(particles, {out.data(), particles.count, particles.dim});
  apply_flow(particles, flow, out);
  return loss;
}

std::unique_ptr<Field> make_field(const Problem& problem) {
  if (!problem.train && !problem.teacher) throw InputError("a problem needs training rows or a teacher");
  const Index dim = problem.train ? problem.train->inputs.cols() : problem.teacher->dim();
  if (dim != problem.dim()) {
    throw InputError(fmt::format("the inputs have dimension {}, and the particles {}", dim, problem.dim()));
  }
  if (problem.train) return std::make_unique<SampledField>(*problem.train);
  if (!problem.hermite_degrees.empty()) return std::make_unique<HermiteField>(problem);
  return make_population_field(*problem.teacher, problem.noise);
}

}  // namespace rhoflow
