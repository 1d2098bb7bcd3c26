#include <doctest/doctest.h>
#include <fmt/format.h>

#include "loss/loss.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "solvers/two_layer/characteristics/advector.hpp"
#include "support/problems.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {

TEST_CASE("particles that move straight end where the walker takes them") {
  Draws draws(5);
  Index straight = 0, all = 0;
  for (Index dim = 2; dim <= 12; ++dim) {
    Problem problem = problem_of({fmt::format("data.dim={}", dim),
                                  fmt::format("data.samples={}", draws.integer(3, dim == 7 ? 150 : 40)),
                                  "particles.count=37", "data.labels=random",
                                  dim % 2 == 0 ? "particles.outer=gaussian" : "seed=1",
                                  dim % 3 == 0 ? "flow.activation=leaky-relu" : "data.seed=2",
                                  dim % 4 == 1 ? "flow.weight_decay=0.05" : "data.test_samples=0"});
    if (dim % 2 == 1) problem.train->inputs.row(0) = -2 * problem.train->inputs.row(1);
    // By now many of them slide.
    const Particles later = solve(problem, {"characteristics", 1e-3}, 8);
    const Planes planes(problem.train->inputs, problem.flow.activation.leak);
    WalkerPool walker_pool(planes);
    Advector advector(problem, planes, walker_pool), walkers(problem, planes, walker_pool);
    walkers.close_gaps(true);
    const AdvectionState from = advector.state_of(later);
    on_every_target([&] {
      for (const double time : {1e-3, 0.1, 3.0}) {
        const Vector residual = from.residual + draws.vector(from.residual.size()) / 100;
        AdvectionState fast, slow;
        REQUIRE(advector.advect(from, residual, time, fast));
        REQUIRE(walkers.advect(from, residual, time, slow));
        CHECK_LT((fast.weights - slow.weights).lpNorm<Eigen::Infinity>(), 1e-12);
        CHECK_LT((fast.excess - slow.excess).lpNorm<Eigen::Infinity>(), 1e-15);
        const Misfit plain = misfit_of(problem.flow, *problem.train, later.with(fast.weights));
        CHECK_LT((fast.residual - plain.residual).lpNorm<Eigen::Infinity>(), 1e-13);
        // A resumed run finds them from the weights.
        slow.weights = fast.weights;
        advector.take_in(slow);
        CHECK(fast.sides == slow.sides);
        straight += advector.straight_moves();
        all += later.count();
      }
    });
  }
  CHECK_GT(2 * straight, all);
  CHECK_LT(straight, all);
}

}  // namespace rhoflow::testing
