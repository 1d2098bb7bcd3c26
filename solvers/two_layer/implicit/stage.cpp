#include "solvers/two_layer/implicit/stage.hpp"

#include "loss/loss.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/field/sphere.hpp"

namespace rhoflow {

StageEquation::StageEquation(const Problem& problem) : problem_(problem), field_(make_field(problem)) {}

Stage StageEquation::stage_at(const Vector& weights) const {
  if (!problem_.train) return {weights, {}};
  return {weights, misfit_of(problem_.flow, *problem_.train, problem_.start.with(weights)).residual};
}

double StageEquation::velocity(const Vector& weights, Vector& out) {
  return field_->velocity(problem_.start.with(weights), problem_.flow, out);
}

Vector StageEquation::improve(const NewtonMatrix& matrix, const Vector& base, double a, Stage& stage) {
  // Off the spheres the velocity is that of the nearest point on them, which keeps its Jacobian symmetric.
  const Vector weights = problem_.flow.spherical ? retracted(problem_.start, stage.weights) : stage.weights;
  const ParticleView particles = problem_.start.with(weights);
  Vector slope, lag;
  if (problem_.train) {
    const Vector function = smooth_correlations(problem_.flow.activation, particles, problem_.train->inputs,
                                                stage.residual, slope);
    apply_flow(particles, problem_.flow, slope);
    lag = misfit_of(problem_.flow.loss, problem_.train->targets, function).residual - stage.residual;
    slope += matrix.velocity_of(lag);
  } else {
    velocity(weights, slope);
  }
  Vector change = matrix.solve(base - stage.weights + a * slope);
  stage.weights += change;
  if (problem_.train) stage.residual += lag - matrix.residual_lost_in(change);
  return change;
}

}  // namespace rhoflow
