#include <doctest/doctest.h>

#include <cmath>

#include "model/policy.hpp"
#include "models/two_layer/model.hpp"
#include "solvers/two_layer/implicit/stage.hpp"
#include "support/dense.hpp"
#include "support/problems.hpp"

namespace rhoflow::testing {
namespace {

// Both ways of factoring a sample's matrix, every activation and population, and the flow's options.
std::vector<Overrides> smooth_flows() {
  return {{"flow.activation=tanh", "data.samples=8"},
          {"flow.activation=erf", "data.samples=60", "flow.outer_rate=3", "flow.weight_decay=0.1"},
          {"flow.activation=softplus", "data.samples=8", "flow.loss=logistic", "flow.train=inner"},
          {"flow.activation=blob", "data.samples=60", "flow.loss=logistic"},
          {"data.samples=inf"},
          {"data.samples=inf", "data.bias=true", "teacher.bias=0.5", "flow.inner_rate=0.3"},
          {"data.samples=inf", "teacher.hermite=[1, 2, 4]"},
          {"flow.activation=z*sin(z)", "data.samples=60"},
          {"flow.activation=tanh", "data.samples=inf", "data.bias=true", "teacher.bias=0.5",
           "teacher.activation=gelu"},
          {"flow.activation=leaky-relu", "data.samples=inf", "teacher.activation=sign(z)"},
          {"teacher.hermite=[3]", "data.samples=inf", "data.bias=true"}};
}

Problem small_problem(Overrides overrides) {
  overrides.insert(overrides.end(), {"particles.count=6", "data.dim=3", "particles.outer=gaussian"});
  return problem_of(overrides);
}

TEST_CASE("the Newton matrix inverts I - a times the finite differences of the velocity") {
  for (const Overrides& overrides : smooth_flows()) {
    CAPTURE(overrides.front());
    const Problem problem = small_problem(overrides);
    StageEquation equation(problem);
    const Vector& weights = problem.start.weights();
    Vector move = Draws(1).vector(weights.size()), ahead, behind;
    if (!problem.flow.trains_outer) move.tail(problem.start.count()).setZero();
    constexpr double a = 0.1, nudge = 1e-5;
    equation.velocity(weights + nudge * move, ahead);
    equation.velocity(weights - nudge * move, behind);
    const NewtonMatrix matrix(problem, problem.start, equation.stage_at(weights).residual, a);
    REQUIRE(matrix.is_positive_definite());
    CHECK(relative_error(matrix.solve(move - a * (ahead - behind) / (2 * nudge)), move) < 1e-7);
  }
}

TEST_CASE("the Newton matrix stops being positive definite at the rate of the fastest growing mode") {
  for (const std::string rows : {"data.samples=8", "data.samples=60"}) {
    const Problem problem = small_problem({"flow.activation=tanh", rows});
    StageEquation equation(problem);
    const Vector& weights = problem.start.weights();
    Matrix jacobian(weights.size(), weights.size());
    for (Index k = 0; k < weights.size(); ++k) {
      Vector ahead, behind;
      equation.velocity(weights + 1e-5 * Vector::Unit(weights.size(), k), ahead);
      equation.velocity(weights - 1e-5 * Vector::Unit(weights.size(), k), behind);
      jacobian.row(k) = (ahead - behind) / 2e-5;
    }
    const double growth = dense::eigenvalues(jacobian)[0];
    const Vector residual = equation.stage_at(weights).residual;
    CHECK(NewtonMatrix(problem, problem.start, residual, 0.99 / growth).is_positive_definite());
    CHECK(!NewtonMatrix(problem, problem.start, residual, 1.01 / growth).is_positive_definite());
  }
}

TEST_CASE("the implicit method follows a closed form, and dopri5 on every smooth flow") {
  const Particles end = solve(case_problem("aligned"), {.method = "implicit", .tolerance = 1e-9}, 5);
  CHECK(std::abs(end.inner().squaredNorm() * (1 + 99 * std::exp(-5)) - 1) < 1e-7);
  for (const Overrides& overrides : smooth_flows()) {
    CAPTURE(overrides.front());
    const Problem problem = small_problem(overrides);
    CHECK(relative_error(solve(problem, {.method = "implicit", .tolerance = 1e-8}, 3).weights(),
                         solve(problem, {.method = "dopri5", .tolerance = 1e-11}, 3).weights()) < 1e-6);
  }
}

TEST_CASE("ten more decades of a smooth run cost auto few steps") {
  const Problem problem = small_problem({"flow.activation=tanh", "data.samples=8", "flow.weight_decay=0.01"});
  const auto solver =
      make_solver(problem, {.method = "dopri5", .tolerance = 1e-5, .switches = true}, problem.start);
  solver->advance_to(1e3);
  const Index steps = solver->statistics().steps;
  solver->advance_to(1e13);
  CHECK(solver->present_method() == "implicit");
  CHECK(solver->statistics().steps < steps + 300);
}

TEST_CASE("auto steps over many small kinks, and follows few or large ones") {
  const auto method_for = [](const Overrides& overrides, bool has_few_kinds = false) {
    Config config = parse_config("particles.count = 100\ndata.test_samples = 0", overrides);
    Problem problem = make_problem(config);
    if (has_few_kinds) problem.train->inputs = problem.train->inputs.cwiseSign();
    return plan_solver(config, *as_model(problem)).solver.method;
  };
  CHECK(method_for({}) == "characteristics");
  CHECK(method_for({"data.samples=20000"}) == "bosh3");
  CHECK(method_for({"data.samples=20000"}, true) == "characteristics");
  CHECK(method_for({"data.samples=20000", "solver.tolerance=1e-8"}) == "characteristics");
  CHECK(method_for({"data.samples=20000", "solver.until=stationary"}) == "characteristics");
}

}  // namespace
}  // namespace rhoflow::testing
