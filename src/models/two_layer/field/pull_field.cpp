#include "models/two_layer/field/pull_field.hpp"

#include "models/two_layer/field/flow.hpp"

namespace rhoflow {

double PullField::gradients(ParticleView particles, MatrixSpan out) {
  Matrix pulls;
  const double loss = derivatives(particles, pulls);
  out = pulls.leftCols(particles.dim);
  return loss;
}

double PullField::velocity(ParticleView particles, const Flow& flow, Vector& out) {
  require_own_terms(flow);
  Matrix pulls;
  const double loss = derivatives(particles, pulls);
  out.resize(pulls.size());
  MatrixSpan(out.data(), particles.count, particles.dim) = pulls.leftCols(particles.dim);
  out.tail(particles.count) = pulls.col(particles.dim);
  apply_flow(particles, flow, out);
  return loss;
}

Matrix PullField::potential_gradient(ParticleView particles, const Matrix& directions) {
  return residual_pulls(particles, directions).leftCols(directions.cols());
}

Vector PullField::potential(ParticleView particles, const Matrix& directions) {
  return residual_pulls(particles, directions).col(directions.cols());
}

}  // namespace rhoflow
