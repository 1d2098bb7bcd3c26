#include <doctest/doctest.h>

#include "solvers/chebyshev.hpp"
#include "support/parallel.hpp"
#include "support/problems.hpp"

namespace rhoflow::testing {
namespace {

// Xu and Du's setting: one ReLU teacher and three students, whose outer weights stay at 1.
Problem three_students() {
  Problem problem =
      problem_of({"data.samples=inf", "teacher.count=1", "flow.train=inner", "particles.count=3"});
  problem.start = {0.1 * Draws(1).matrix(3, 5), Vector::Ones(3), Vector::Ones(3)};
  return problem;
}

std::unique_ptr<Solver> solver_for(const Problem& problem, const std::string& method,
                                   double tolerance = 1e-8) {
  return make_solver(
      problem,
      {.method = method == "auto" ? "dopri5" : method, .tolerance = tolerance, .switches = method == "auto"},
      problem.start);
}

TEST_CASE("a Chebyshev step is stable over its stated reach, and not much further") {
  for (const Index stages : {2, 3, 5, 10, 37, 250, 1000}) {
    CAPTURE(stages);
    const auto growth_over = [&](double reach) {
      const Vector rates = -Vector::LinSpaced(4001, 0, reach);
      Vector end;
      ChebyshevStep().take([&](const Vector& state, Vector& out) { out = rates.cwiseProduct(state); },
                           Vector::Ones(rates.size()), rates, 1, stages, end);
      return end.cwiseAbs().maxCoeff();
    };
    CHECK(growth_over(ChebyshevStep::reach(stages)) <= 1);
    // With an odd number the polynomial leaves through −1, which is further away.
    CHECK(growth_over((stages % 2 == 0 ? 1.05 : 1.25) * ChebyshevStep::reach(stages)) > 1);
    CHECK(ChebyshevStep::stages_for(0.9999 * ChebyshevStep::reach(stages)) == stages);
  }
}

TEST_CASE("a Chebyshev step has order two with any number of stages") {
  // The logistic equation, from 0.1 to t = 2.
  const auto logistic = [](const Vector& state, Vector& out) { out = state.array() * (1 - state.array()); };
  for (const Index stages : {2, 7, 40}) {
    const auto error_with = [&](int steps) {
      Vector state = Vector::Constant(1, 0.1), velocity, end;
      for (int step = 0; step < steps; ++step) {
        logistic(state, velocity);
        ChebyshevStep().take(logistic, state, velocity, 2.0 / steps, stages, end);
        state = end;
      }
      return state[0] - 1 / (1 + 9 * std::exp(-2));
    };
    CHECK(std::abs(std::log2(error_with(100) / error_with(200)) - 2) < 0.05);
  }
}

TEST_CASE("rkc follows a closed form") {
  const Particles end = solve(case_problem("aligned"), {.method = "rkc", .tolerance = 1e-9}, 5);
  CHECK(std::abs(end.inner().squaredNorm() * (1 + 99 * std::exp(-5)) - 1) < 1e-5);
}

TEST_CASE("three students' loss falls as t^-3, and rkc needs under a tenth of dopri5's evaluations") {
  const Problem problem = three_students();
  const auto reference = solver_for(problem, "dopri5");
  reference->advance_to(1e5);
  for (const std::string method : {"rkc", "auto"}) {
    CAPTURE(method);
    const auto solver = solver_for(problem, method);
    solver->advance_to(1e3);
    const double earlier = solver->statistics().loss;
    solver->advance_to(1e4);
    CHECK(std::abs(std::log10(solver->statistics().loss / earlier) + 3) < 0.05);
    solver->advance_to(1e5);
    CHECK(10 * solver->statistics().evaluations < reference->statistics().evaluations);
    CHECK(relative_error(solver->particles().weights(), reference->particles().weights()) < 1e-5);
  }
}

TEST_CASE("the switching solver is dopri5 until stability limits the step, and never costs much more") {
  const Problem problem = three_students();
  const auto solver = solver_for(problem, "auto");
  solver->advance_to(5);
  CHECK(solver->present_method() == "dopri5");
  CHECK(solver->particles().weights() ==
        solve(problem, {.method = "dopri5", .tolerance = 1e-8}, 5).weights());
  solver->advance_to(1e4);
  CHECK(solver->present_method() == "implicit");

  // Here rkc's low order costs more than dopri5's instability.
  const auto tight = solver_for(problem, "auto", 1e-13), plain = solver_for(problem, "dopri5", 1e-13);
  tight->advance_to(2000);
  plain->advance_to(2000);
  CHECK(tight->statistics().evaluations < plain->statistics().evaluations * 5 / 4);
}

TEST_CASE("rkc and the switching solver go on to the bit after a restore or a cancelled attempt") {
  const Problem problem = three_students();
  const std::atomic<bool> stop = true;
  for (const std::string method : {"rkc", "auto"}) {
    const auto unbroken = solver_for(problem, method, 1e-6);
    auto broken = solver_for(problem, method, 1e-6);
    while (unbroken->statistics().time < 3000) {
      unbroken->attempt(3000);
      {
        const CancelScope scope(&stop);
        CHECK_THROWS_AS(broken->attempt(3000), Cancelled);
      }
      Archive saved;
      broken->serialise(saved);
      Archive restored(saved.entries());
      broken = solver_for(problem, method, 1e-6);
      broken->serialise(restored);
      broken->attempt(3000);
    }
    CHECK(broken->particles().weights() == unbroken->particles().weights());
    CHECK(broken->statistics().evaluations == unbroken->statistics().evaluations);
  }
}

TEST_CASE("rkc carries on while weight decay takes every particle to zero") {
  const Problem problem = problem_of({"data.samples=inf", "particles.count=6", "flow.weight_decay=5"});
  for (const std::string method : {"rkc", "auto"}) {
    CHECK(solve(problem, {.method = "rkc", .tolerance = 1e-5, .switches = method == "auto"}, 1e4)
              .weights()
              .isZero(1e-12));
  }
}

}  // namespace
}  // namespace rhoflow::testing
