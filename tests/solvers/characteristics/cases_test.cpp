// Whole runs with known answers.
#include <doctest/doctest.h>

#include <cmath>

#include "model/policy.hpp"
#include "models/two_layer/analysis/diagnostics.hpp"
#include "models/two_layer/model.hpp"
#include "support/problems.hpp"
#include "table/table.hpp"

namespace rhoflow::testing {

TEST_CASE("case slide follows its closed form along the kink") {
  const Problem problem = case_problem("slide");
  for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
    const auto solver = make_solver(problem, {"characteristics", tolerance}, problem.start);
    for (const double time : {0.5, 2.0, 10.0}) {
      solver->advance_to(time);
      const double function = 1 / (1 + 3 * std::exp(-time));
      CHECK_LT(std::abs(solver->particles().inner()(0, 0) - std::sqrt(function)), 2 * tolerance);
      // The plane holds the particle only while f < 1, which a tolerance above 1 − f does not resolve.
      CHECK_LE(std::abs(solver->particles().inner()(0, 1)), 1 - function > tolerance ? 0 : tolerance);
    }
    if (tolerance == 1e-5) CHECK_LT(solver->statistics().steps, 500);
  }
}

TEST_CASE("cases random-labels and unbalanced meet their tolerances and keep the balance") {
  for (const auto& [name, until] : std::map<std::string, double>{{"random-labels", 20}, {"unbalanced", 10}}) {
    const Problem problem = case_problem(name);
    const Vector expected = read_table(case_file(name, "expected-function.csv")).values;
    for (const double tolerance : {1e-3, 1e-4, 1e-5, 1e-7}) {
      const Particles end = solve(problem, {"characteristics", tolerance}, until);
      CAPTURE(tolerance);
      CHECK_LT(relative_error(network(end, problem.train->inputs), expected), std::max(10 * tolerance, 3e-6));
      CHECK_LT(imbalance(problem, end, until), 1e-11);
      const auto flipped = (end.outer().array() * problem.start.outer().array() < 0).count();
      CHECK_EQ(flipped, problem.flow.weight_decay > 0 ? 13 : 0);
    }
  }
}

TEST_CASE("balanced particles keep their signs while they shrink") {
  for (Index seed = 0; seed < 90; ++seed) {
    CAPTURE(seed);
    Draws draws(seed);
    const Index dim = 1 + seed % 3, rows = draws.integer(2, 12);
    const Matrix inputs = draws.matrix(rows, dim);
    const Vector targets = draws.vector(rows).cwiseAbs();
    const Problem problem = sampled_problem(inputs, targets, draws.balanced(4, dim), {.weight_decay = 0.02});
    const auto solver = make_solver(problem, {"characteristics", 1e-4}, problem.start);
    double least_agreement = 1, worst_imbalance = 0;
    while (solver->statistics().time < 1e5) {
      solver->attempt(1e5);
      const Particles& now = solver->particles();
      least_agreement =
          std::min(least_agreement, now.outer().cwiseSign().cwiseProduct(problem.start.outer()).minCoeff());
      worst_imbalance = std::max(worst_imbalance, imbalance(problem, now, solver->statistics().time));
    }
    CHECK_GE(least_agreement, 0);
    CHECK_LT(worst_imbalance, 1e-11);
  }
}

TEST_CASE("an outer layer that outgrows a tiny frozen inner one follows the same flow on a slower clock") {
  const Problem plain = problem_of({"particles.count=24", "flow.train=outer"});
  Problem tiny = plain;
  tiny.start.inner() *= 1e-6;
  tiny.start.outer() *= 1e6;
  const Matrix& inputs = plain.train->inputs;
  CHECK_LT(relative_error(network(solve(tiny, {"characteristics", 1e-5}, 1e15), inputs),
                          network(solve(plain, {"dopri5", 1e-9}, 1e3), inputs)),
           1e-4);
}

TEST_CASE("auto is as accurate when it steps over the kinks") {
  Config config = parse_config("data = {samples = 10000, dim = 3}\nparticles.count = 16\nsolver.until = 10");
  const Problem problem = make_problem(config);
  const SolverSettings settings = plan_solver(config, *as_model(problem)).solver;
  CHECK(settings.hands_over);
  CHECK_LT(relative_error(network(solve(problem, settings, 10), problem.train->inputs),
                          network(solve(problem, {"characteristics", 1e-6}, 10), problem.train->inputs)),
           2e-5);
}

TEST_CASE("solving in the span of the rows changes nothing") {
  Draws draws(3);
  const Matrix few = draws.matrix(10, 60) / 8;
  const Vector targets = draws.vector(10);
  const Particles start = draws.particles(20, 60);
  // Six copies of each row are the same problem, with too many rows for the span to be used.
  const Problem in_span = sampled_problem(few, targets, start, {.weight_decay = 0.01});
  const Problem in_full = sampled_problem(few.replicate(6, 1), targets.replicate(6, 1), start, in_span.flow);
  CHECK_LT(relative_error(solve(in_span, {"characteristics", 1e-7}, 10).weights(),
                          solve(in_full, {"characteristics", 1e-7}, 10).weights()),
           2e-6);
}

TEST_CASE("a long run on more rows than landmarks agrees with a tight Runge-Kutta run") {
  const Problem problem =
      problem_of({"data.samples=1500", "data.dim=3", "particles.count=24", "data.noise=0.1"});
  CHECK_LT(relative_error(network(solve(problem, {"characteristics", 1e-5}, 30), problem.train->inputs),
                          network(solve(problem, {"bosh3", 1e-8}, 30), problem.train->inputs)),
           1e-4);
}

}  // namespace rhoflow::testing
