#include "solvers/two_layer/characteristics/residual_step.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "support/problems.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {
namespace {

struct Parts {
  explicit Parts(const Problem& problem)
      : planes(problem.train->inputs),
        walker_pool(planes),
        advector(problem, planes, walker_pool),
        response(problem, planes, walker_pool),
        state(advector.state_of(problem.start)) {}

  Planes planes;
  WalkerPool walker_pool;
  Advector advector;
  ApproximateJacobian response;
  AdvectionState state;
};

Vector residual_at_fixed_step(const Problem& problem, double until, int steps) {
  Parts parts(problem);
  const Index rows = problem.train->size();
  for (int k = 0; k < steps; ++k) {
    parts.response.measure(problem.start.with(parts.state.weights), parts.state.residual, rows);
    parts.response.set_step(until / steps);
    AdvectionState next;
    const Vector& residual = parts.state.residual;
    REQUIRE(
        ResidualStep(parts.advector, parts.response)
            .take(parts.state, {Vector::Zero(rows), residual}, residual, until / steps, {1e-9, 1e-9}, next)
            .converged);
    parts.state = next;
  }
  return parts.state.residual;
}

}  // namespace

TEST_CASE("an advection is the limit of Euler's steps in the same frozen residual") {
  for (Index seed = 0; seed < 9; ++seed) {
    CAPTURE(seed);
    Draws draws(seed);
    const Index dim = seed < 6 ? 3 : 50, rows = 13;
    const Matrix inputs = draws.matrix(rows, dim) / std::sqrt(dim);
    const Vector residual = 3 * draws.vector(rows);
    const Flow flow{0.2 * static_cast<double>(seed % 2), seed % 3 != 1, seed % 3 != 2};
    Particles particles = draws.balanced(5, dim);
    const Problem problem = sampled_problem(inputs, residual, particles, flow);
    // With no mass the particles leave the residual as it is.
    particles.mass().setZero();
    const auto field = make_field(problem);
    Vector velocity;
    for (int k = 0; k < 50'000; ++k) {
      field->velocity(particles, flow, velocity);
      particles.weights() += 1e-5 * velocity;
    }
    on_every_target([&] {
      Parts parts(problem);
      AdvectionState moved;
      REQUIRE(parts.advector.advect(parts.state, residual, 0.5, moved));
      CHECK_LT(relative_error(moved.weights, particles.weights()), 2e-5);
    });
  }
}

TEST_CASE("the residual step is of second order through kinks") {
  const Problem problem = case_problem("random-labels");
  const Vector exact = residual_at_fixed_step(problem, 2, 512);
  const double coarse = relative_error(residual_at_fixed_step(problem, 2, 16), exact);
  const double fine = relative_error(residual_at_fixed_step(problem, 2, 64), exact);
  CHECK_LT(std::abs(std::log2(coarse / fine) / 2 - 2), 0.25);
}

TEST_CASE("the response is the derivative of a short advection, sliding included") {
  Problem problem = case_problem("random-labels");
  problem.start = solve(problem, {"characteristics", 1e-4}, 20);
  Parts parts(problem);
  constexpr double step = 1e-5;
  parts.response.measure(problem.start, parts.state.residual, 50);
  parts.response.set_step(step);
  const Vector nudge = 1e-5 * Draws(0).vector(50);
  AdvectionState plain, nudged;
  REQUIRE(parts.advector.advect(parts.state, parts.state.residual, step, plain));
  REQUIRE(parts.advector.advect(parts.state, parts.state.residual + nudge, step, nudged));
  CHECK_LT(relative_error(parts.response.apply(nudge), plain.residual - nudged.residual), 0.01);
}

TEST_CASE("a response of low rank is close to the full one, and solve() inverts it") {
  const Problem problem = problem_of({"data.samples=300", "data.dim=3", "particles.count=100"});
  Parts parts(problem);
  const Vector vector = problem.train->targets;
  Vector full;
  for (const Index rank : {300, 100}) {
    parts.response.measure(problem.start, parts.state.residual, rank);
    parts.response.set_step(8);
    const Vector image = parts.response.apply(vector);
    if (rank == 300) full = image;
    CHECK_LT(relative_error(image, full), 0.01);
    CHECK_LT(relative_error(parts.response.solve(vector + stage_weight * image), vector), 1e-10);
  }
}

}  // namespace rhoflow::testing
