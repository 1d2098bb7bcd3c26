#include "models/two_layer/analysis/linearised.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "rhoflow/errors.hpp"
#include "support/linear_flow.hpp"

namespace rhoflow {
namespace {

// Each step of the grid is this fraction of t. The error in f goes as its square, and the cost as its
// inverse.
constexpr double grid_share = 1.0 / 512;
// After this many times 1/k, c has settled to rounding.
constexpr double settling = 50;

const Matrix& rows_of(const Problem& problem) {
  if (problem.train->size() > largest_linearised) {
    throw InputError(fmt::format("output.linearised takes at most {} training rows, and there are {}",
                                 largest_linearised, problem.train->size()));
  }
  return problem.train->inputs;
}

Coefficients trained_part(const Particles& start, const Flow& flow) {
  const Vector weights = start.mass().cwiseProduct(start.outer());
  return {flow.trains_outer ? weights : Vector::Zero(start.count()),
          flow.trains_inner ? Matrix(weights.asDiagonal() * start.inner()) : Matrix()};
}

}  // namespace

LinearisedFlow::LinearisedFlow(Workspace& workspace)
    : problem_(workspace.problem),
      start_(workspace, 0, problem_.start),
      rows_(rows_of(problem_), workspace.meter.planes()),
      decay_(problem_.flow.common_decay().value()),
      trained_(trained_part(problem_.start, problem_.flow)),
      first_function_(start_.motion().function),
      trained_values_(evaluate(start_, trained_, rows_.matrix())),
      kernel_(measure_kernels(rows_, problem_.start, start_.motion(), problem_.flow).tangent / rows_.count()),
      spectrum_(dense::spectrum(kernel_)),
      grid_state_(Vector::Zero(rows_.count() + 1)) {}

void LinearisedFlow::move_to(double time) {
  const Vector weights =
      loss_function(problem_.flow.loss).is_quadratic ? squared_weights(time) : logistic_weights(time);
  change_ = apply_kernel(start_, Kernel::tangent, correlate(start_, rows_, weights / rows_.count()));
  const double decayed = -std::expm1(-decay_ * time);
  change_.outer -= decayed * trained_.outer;
  change_.inner -= decayed * trained_.inner;
}

Vector LinearisedFlow::at(const Matrix& inputs) {
  return network(problem_.start, inputs, problem_.flow.activation) + evaluate(start_, change_, inputs);
}

Vector LinearisedFlow::squared_weights(double time) const {
  const auto basis = spectrum_.vectors.topRows(rank_of(spectrum_.values, least_linearised_mode));
  if (basis.rows() == 0) return Vector::Zero(rows_.count());
  const Vector residual = dense::times(basis, problem_.train->targets - first_function_),
               trained = dense::times(basis, trained_values_);
  Vector weights(basis.rows());
  for (Index k = 0; k < weights.size(); ++k) {
    weights[k] = LinearMode{spectrum_.values[k], residual[k] + trained[k], trained[k]}.gain(decay_, time);
  }
  return dense::transposed_times(basis, weights);
}

Vector LinearisedFlow::logistic_weights(double time) {
  if (decay_ > 0) time = std::min(time, settling / decay_);
  if (time < grid_time_) {
    grid_time_ = 0;
    grid_state_.setZero();
  }
  const double shortest_time = 1 / (spectrum_.values[0] + decay_);
  for (;;) {
    const double size = grid_share * std::max(grid_time_, shortest_time);
    if (grid_time_ + size > time) return logistic_step(grid_state_, time - grid_time_).head(rows_.count());
    grid_state_ = logistic_step(grid_state_, size);
    grid_time_ += size;
  }
}

Vector LinearisedFlow::function_at(const Vector& state) const {
  const Index size = rows_.count();
  return first_function_ - state[size] * trained_values_ + dense::times(kernel_, state.head(size));
}

Vector LinearisedFlow::logistic_residual(const Vector& state) const {
  return misfit_of(problem_.flow.loss, problem_.train->targets, function_at(state)).residual;
}

Vector LinearisedFlow::logistic_step(const Vector& state, double size) {
  const auto system = [&](const Vector& point, Vector& velocity) {
    velocity.resize(point.size());
    velocity << logistic_residual(point), decay_;
    velocity -= decay_ * point;
  };
  // The curvature of a row is under both |r| and ¼, and may grow a little within the step.
  Vector curvature = 2 * logistic_residual(state).cwiseAbs().cwiseMin(0.25);
  if (const LossFunction& loss = loss_function(problem_.flow.loss); !loss.has_exponential_tail) {
    // For a user's loss, take twice the largest of ℓ″ at the present f, at f = y and at f = 0.
    const Vector& targets = problem_.train->targets;
    curvature.setZero();
    for (const Vector& function : {function_at(state), targets, Vector(0 * targets)})
      curvature = curvature.cwiseMax(2 * loss.curvature(targets, {}, [&] { return function; }).cwiseAbs());
  }
  const double radius =
      decay_ + std::min(curvature.maxCoeff() * spectrum_.values[0], curvature.dot(kernel_.diagonal()));
  Vector velocity, end;
  system(state, velocity);
  chebyshev_.take(system, state, velocity, size, ChebyshevStep::stages_for(size * radius), end);
  return end;
}

}  // namespace rhoflow
