#include "rhoflow/limit.hpp"

#include <doctest/doctest.h>

#include <map>

#include "commands/limit/ensemble.hpp"
#include "support/problems.hpp"
#include "support/scratch.hpp"

namespace rhoflow::testing {
namespace {

TEST_CASE("the scatter of eight replicates has Student's half-width") {
  Ensemble ensemble(1);
  for (int k = 0; k < 8; ++k) ensemble.add(Vector::Constant(1, 1e9 + k), Vector::Constant(1, 1e9 + k));
  CHECK(ensemble.mean()[0] == 1e9 + 3.5);
  CHECK(ensemble.scatter()[0] == doctest::Approx(2.364624 * std::sqrt(6.0 / 8)));
  CHECK(ensemble.bias()[0] == 0);
}

TEST_CASE("the bias bound covers a bias that falls as fast as 1/sqrt(m), and that no scatter shows") {
  for (const double rate : {0.5, 1.0, 2.0}) {
    Ensemble ensemble(1);
    for (int k = 0; k < 4; ++k) ensemble.add(Vector::Constant(1, 1), Vector::Constant(1, std::exp2(rate)));
    CHECK(ensemble.scatter()[0] == 0);
    CHECK(ensemble.bias()[0] > 1 - 1e-12);
  }
}

TEST_CASE("a bias that is seen to fall more slowly is summed at that rate") {
  Ensemble ensemble(1);
  for (int k = 0; k < 4; ++k) ensemble.add(Vector::Constant(1, 1), Vector::Constant(1, 1.1));
  ensemble.limit_fall(1.1);
  CHECK(ensemble.bias()[0] == doctest::Approx(1));
}

TEST_CASE("runs that end on either of two branches get a bar that holds both, however many there are") {
  Ensemble ensemble(1, true);
  for (int k = 0; k < 4000; ++k)
    ensemble.add(Vector::Constant(1, k % 2 == 0 ? 1 : -1), Vector::Constant(1, k / 2 % 2 == 0 ? 1 : -1));
  CHECK(ensemble.scatter()[0] < 0.04);
  CHECK(ensemble.bias()[0] > 1);
}

// With the inner layer frozen the flow is linear, and its kernel at infinite width has a closed form. On one
// row x with |x| = 1 it is scale²/2d, so f = y (1 − exp(−t scale²/2d)).
TEST_CASE("the limit of a caller's problem is within its error of a closed form") {
  const Scratch scratch;
  const Problem problem = sampled_problem(Matrix{{0.6, 0, 0.8}}, Vector::Constant(1, 2), Particles(1, 3),
                                          {.weight_decay = 0, .trains_inner = false, .trains_outer = true});
  Config config = parse_config("", {"solver.until=3", "output.frames=3", "particles.scale=2"});
  // Bars that hold 95% of the time fail more often than this in one study of sixty.
  constexpr int seeds = 20, most_misses = 3;
  std::map<std::string, int> misses;
  for (config.seed = 0; config.seed < seeds; ++config.seed) {
    const LimitSummary summary = limit(config, problem, 1e-4, scratch.path("limit.h5"), Existing::replace);
    CHECK(summary.status == Status::finished);
    CHECK(summary.levels.back().error <= 1e-4);
    misses["loss"] += std::abs(summary.loss - 2 * std::exp(-4)) > summary.loss_error ? 1 : 0;

    const OutputFile file(scratch.path("limit.h5"));
    const auto compare = [&](const std::string& name, Index frame, double truth) {
      const double error = file.slab("/limit/" + name + "_error", frame)[0];
      CHECK(error < 0.01 * truth);
      misses[name] += std::abs(file.slab("/limit/" + name, frame)[0] - truth) > error ? 1 : 0;
    };
    compare("function", 2, 2 * (1 - std::exp(-2)));
    compare("K_eigenvalues", 2, 4.0 / 6);
    // E|Θ|⁴ is scale⁴ (d + 2)/d for the Gaussian start.
    compare("H_eigenvalues", 0, 16.0 / 6 * 5 / 3);
  }
  for (const auto& [name, count] : misses) CHECK(count <= most_misses);
}

TEST_CASE("a stopped limit keeps its last level, and goes on to the same numbers on other threads") {
  const Scratch scratch;
  const Config config = parse_config(
      "", {"data.samples=8", "data.dim=3", "solver.until=1", "output.frames=3", "limit.first_width=32"});
  const LimitSummary unbroken = limit(config, 1e-3, scratch.path("unbroken.h5"));

  std::atomic<bool> stop = false;
  LimitMonitor monitor;
  monitor.stop = &stop;
  monitor.measured = [&](const LimitLevel&) { stop = true; };
  const Threads threads(2);
  LimitSummary summary = limit(config, 1e-3, scratch.path("broken.h5"), Existing::refuse, monitor);
  CHECK(summary.status == Status::interrupted);
  CHECK(summary.levels.size() == 1);
  for (int round = 0; round < 30 && summary.status == Status::interrupted; ++round) {
    stop = false;
    summary = limit(config, 1e-3, scratch.path("broken.h5"), Existing::resume, monitor);
  }
  CHECK(summary.levels.size() == unbroken.levels.size());
  for (const char* dataset : {"/limit/function", "/limit/function_error", "/limit/K_eigenvalues_error"}) {
    CHECK(OutputFile(scratch.path("broken.h5")).values(dataset) ==
          OutputFile(scratch.path("unbroken.h5")).values(dataset));
  }
}

}  // namespace
}  // namespace rhoflow::testing
