#include <doctest/doctest.h>

#include <atomic>
#include <vector>

#include "model/policy.hpp"
#include "models/two_layer/model.hpp"
#include "support/parallel.hpp"
#include "support/problems.hpp"

namespace rhoflow::testing {

TEST_CASE("the other flows are unchanged by a cancelled attempt, a checkpoint and the thread count") {
  const std::vector<Overrides> flows{
      {"flow.loss=logistic", "flow.inner_rate=2", "solver.method=characteristics"},
      {"flow.activation=erf"},
      {"flow.train=outer", "data.samples=20"},
      {"data.samples=inf", "data.bias=true", "particles.count=60"},
      {"solver.method=sgd", "solver.step=0.03", "flow.temperature=0.1"},
      {"solver.method=adam", "solver.step=0.03", "solver.batch=9", "flow.path_penalty=0.1"}};
  for (Overrides overrides : flows) {
    CAPTURE(overrides[0]);
    overrides.insert(overrides.begin(), "particles.count=700");
    Config config = parse_config("", overrides);
    const Problem problem = make_problem(config);
    const SolverSettings settings = plan_solver(config, *as_model(problem)).solver;
    const auto fresh = [&] { return make_solver(problem, settings, problem.start); };

    const Threads one(1);
    const auto plain = fresh();
    for (const double time : {0.1, 0.2}) plain->advance_to(time);

    const Threads three(3);
    const auto stopped = fresh(), restored = fresh();
    stopped->advance_to(0.1);
    {
      const std::atomic<bool> stop = true;
      const CancelScope scope(&stop);
      CHECK_THROWS_AS(stopped->attempt(0.2), Cancelled);
    }
    Archive saved;
    stopped->serialise(saved);
    Archive loaded(saved.entries());
    restored->serialise(loaded);
    for (Solver* solver : {stopped.get(), restored.get()}) {
      solver->advance_to(0.2);
      CHECK(solver->particles().weights() == plain->particles().weights());
      CHECK_EQ(solver->statistics().evaluations, plain->statistics().evaluations);
    }
  }
}

}  // namespace rhoflow::testing
