#include "rhoflow/field.hpp"

#include <fmt/format.h>

#include "loss/loss.hpp"
#include "models/two_layer/field/device/device_field.hpp"
#include "models/two_layer/field/distributed.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/hermite_field.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/field/population.hpp"
#include "models/two_layer/field/sampled.hpp"
#include "models/two_layer/measure/orbits.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow {
namespace {

std::unique_ptr<Field> make_relu_field(const Problem& problem) {
  if (!problem.hermite_degrees.empty()) return std::make_unique<HermiteField>(problem);
  return make_population_field(*problem.teacher, problem.noise);
}

}  // namespace

Vector Field::target_potential(const Matrix& directions) {
  return potential({.dim = directions.cols()}, directions);
}

double Field::velocity(ParticleView particles, const Flow& flow, Vector& out) {
  require_own_terms(flow);
  out.resize(particles.count * (particles.dim + 1));
  const double loss = gradients(particles, {out.data(), particles.count, particles.dim});
  apply_flow(particles, flow, out);
  return loss;
}

void Field::require_own_terms(const Flow& flow) const {
  if (made_for_ && (flow.loss != made_for_->loss || flow.activation != made_for_->activation))
    throw InputError("this field was made for another loss or activation; make one for this flow");
}

std::unique_ptr<Field> make_field(const Problem& problem) {
  if (!problem.train && !problem.teacher && !problem.formula)
    throw InputError("a problem needs training rows or a teacher");
  const Index dim = problem.input_dim();
  if (dim != problem.dim()) {
    throw InputError(fmt::format("the inputs have dimension {}, and the particles {}", dim, problem.dim()));
  }
  const Flow& flow = problem.flow;
  if (loss_function(flow.loss).classifies &&
      !(problem.train && (problem.train->targets.array().abs() == 1).all())) {
    throw InputError(
        "a loss of the margin, such as the logistic, needs training rows whose targets are -1 or +1");
  }
  std::unique_ptr<Field> field = has_device_field(problem)
                                     ? std::unique_ptr<Field>(make_device_field(problem))
                                 : uses_gpu(problem) ? std::make_unique<GaussianField>(problem)
                                                     : make_cpu_field(problem);
  field->made_for_ = flow;
  return field;
}

std::unique_ptr<Field> make_cpu_field(const Problem& problem) {
  if (problem.train) return make_sampled_field(*problem.train, problem.flow);
  if (problem.orbits && problem.orbits->cube) return make_cube_field(problem);
  if (takes_orbit_field(problem)) return make_orbit_field(problem);
  if (problem.start.shard().ranks == nullptr) return make_relu_field(problem);
  return std::make_unique<DistributedField>(problem, make_relu_field(problem));
}

}  // namespace rhoflow
