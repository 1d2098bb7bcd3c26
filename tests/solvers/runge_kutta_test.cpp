#include <doctest/doctest.h>

#include <cmath>

#include "solvers/step_size.hpp"
#include "solvers/two_layer/error_norm.hpp"
#include "solvers/two_layer/particle_system.hpp"
#include "support/problems.hpp"

namespace rhoflow::testing {
namespace {

double aligned_square(double time, double start = 0.01) {
  return 1 / (1 + (1 / start - 1) * std::exp(-time));
}

// Frames closer than the step that a loose tolerance wants make an adaptive method's step fixed.
Vector at_fixed_step(const Problem& problem, const std::string& method, int steps) {
  const double step = 2.0 / steps;
  const auto solver = make_solver(problem, {method, 0.1, step}, problem.start, {.step = 10});
  for (int k = 1; k <= steps; ++k) solver->advance_to(k * step);
  REQUIRE_EQ(solver->statistics().steps, steps);
  return solver->particles().weights();
}

}  // namespace

TEST_CASE("each stepper has its order on a smooth problem") {
  Problem problem = case_problem("aligned");
  problem.start.weights() *= 3;
  const double exact = std::sqrt(aligned_square(2, 0.09));
  for (const auto& [method, order] :
       std::map<std::string, double>{{"euler", 1}, {"bosh3", 3}, {"dopri5", 5}}) {
    const double coarse = std::abs(at_fixed_step(problem, method, 32)[0] - exact);
    const double fine = std::abs(at_fixed_step(problem, method, 64)[0] - exact);
    CHECK_LT(std::abs(std::log2(coarse / fine) - order), 0.2);
  }
}

TEST_CASE("the states within a step have the order of their interpolant") {
  Problem problem = case_problem("aligned");
  problem.start.weights() *= 3;
  for (const auto& [method, order] : std::map<std::string, double>{{"rkc", 3}, {"bosh3", 4}, {"dopri5", 6}}) {
    const std::string name = method;
    const auto error = [&](double step) {
      const auto solver = make_solver(problem, {name, 0.1}, problem.start, {.step = 10});
      REQUIRE(solver->attempt(step));
      CHECK(solver->earliest_time() == 0);
      return std::abs(solver->state_at(0.6 * step)[0] - std::sqrt(aligned_square(0.6 * step, 0.09)));
    };
    CAPTURE(name);
    CHECK_GT(std::log2(error(0.2) / error(0.1)), order - 0.3);
  }
}

TEST_CASE("case aligned follows its closed form") {
  const Problem problem = case_problem("aligned");
  for (const char* method : {"dopri5", "bosh3"}) {
    const auto solver = make_solver(problem, {method, 1e-10}, problem.start);
    for (const double time : {0.1, 1.0 / 3, 5.0}) {
      solver->advance_to(time);
      CHECK_EQ(solver->statistics().time, time);
      CHECK_LT(std::abs(solver->particles().inner().squaredNorm() / aligned_square(time) - 1), 1e-8);
    }
  }
}

TEST_CASE("a tiny start is controlled relative to its own size") {
  Problem problem = case_problem("aligned");
  problem.start.weights() *= 1e-9;
  const double middle = -std::log(1e-20);
  CHECK_LT(std::abs(solve(problem, {"dopri5", 1e-8}, middle).inner().squaredNorm() - 0.5), 1e-6);
}

TEST_CASE("case circle reaches the infinite-width loss") {
  const Problem problem = case_problem("circle");
  const auto solver = make_solver(problem, {"dopri5", 1e-9}, problem.start);
  solver->advance_to(5);
  CHECK_LT(std::abs(solver->statistics().loss - 0.00522334966), 1e-7);
}

TEST_CASE("euler is plain gradient descent, and a frame between two steps splits one") {
  const Problem problem = case_problem("unbalanced");
  const auto field = make_field(problem);
  Vector weights = problem.start.weights(), velocity;
  for (const double step : {0.1, 0.1, 0.1, 0.05, 0.05, 0.1}) {
    field->velocity(problem.start.with(weights), problem.flow, velocity);
    weights += step * velocity;
  }
  const auto solver = make_solver(problem, {.method = "euler", .step = 0.1}, problem.start);
  for (const double time : {0.3, 0.35, 0.5}) solver->advance_to(time);
  CHECK_EQ(solver->statistics().steps, 6);
  CHECK_LT(relative_error(solver->particles().weights(), weights), 1e-15);
}

TEST_CASE("a diverging euler run fails and keeps a finite state") {
  const Problem problem = case_problem("unbalanced");
  const auto solver = make_solver(problem, {.method = "euler", .step = 100}, problem.start);
  CHECK_THROWS_WITH_AS(solver->advance_to(1e6), doctest::Contains("lower solver.step"), SolverFailure);
  CHECK(solver->particles().weights().allFinite());
}

TEST_CASE("a step that overflows is rejected") {
  const Problem problem = case_problem("unbalanced");
  for (const char* method : {"dopri5", "bosh3"}) {
    const auto solver = make_solver(problem, {method, 1e-5}, problem.start, {.step = 1e200});
    CHECK_FALSE(solver->attempt(1e200));
    CHECK(solver->particles().weights() == problem.start.weights());
    solver->advance_to(0.1);
    CHECK(solver->particles().weights().allFinite());
  }
}

TEST_CASE("endless rejections end at the minimum step") {
  const Problem problem = case_problem("slide");
  StepSize step_size(time_scales_of(problem, problem.start), {});
  const auto reject_for_ever = [&] {
    for (int k = 0; k < 100; ++k) step_size.adjust(step_size.next(1, 2), 0.2);
  };
  CHECK_THROWS_WITH_AS(reject_for_ever(), doctest::Contains("below the minimum"), SolverFailure);
}

TEST_CASE("the error norm weighs by mass") {
  Draws draws(1);
  Problem problem = case_problem("unbalanced");
  problem.start = draws.balanced(2, 3);
  problem.start.inner().row(1) = problem.start.inner().row(0);
  problem.start.outer()[1] = problem.start.outer()[0];
  problem.start.weights() *= 1e-6;
  problem.start.mass() << 0.99, 0.01;
  Particles error(2, 3);
  error.outer()[1] = 1e-3 * problem.start.outer()[1];
  CHECK_EQ(ErrorNorm(problem)(problem.start, error.weights(), 0) / 1e-3,
           doctest::Approx(std::sqrt(0.01 / 2)));
}

}  // namespace rhoflow::testing
