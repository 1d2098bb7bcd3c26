// Times a solver alone, with no frames and no file, and prints JSON: solve RUN.toml [KEY=VALUE]...
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cuda/scope.hpp"
#include "model/policy.hpp"
#include "support/blas_threads.hpp"
#include "support/heap.hpp"
#include "support/stopwatch.hpp"

int main(int count, char** words) {
  using namespace rhoflow;
  if (count < 2) return 2;
  keep_blas_serial();
  keep_freed_memory();
  Config config = load_config(words[1], {words + 2, words + count});
  const auto model = make_model(config);
  const cuda::Scope device(config);
  settle_tolerance(config, *model, {});
  const SolverSettings settings = plan_solver(config, *model).solver;
  std::unique_ptr<Stepper> solver;
  double seconds = HUGE_VAL;
  // A short run is repeated, as the peers' are.
  const Stopwatch all;
  for (int repeat = 0; repeat < 5 && all.seconds() < 0.3; ++repeat) {
    const Stopwatch clock;
    solver = model->make_solver(settings, model->start());
    while (solver->statistics().time < config.solver.until) {
      if (clock.seconds() > config.solver.max_seconds) return 3;
      solver->attempt(config.solver.until);
    }
    solver->state();
    seconds = std::min(seconds, clock.seconds());
  }
  const Statistics& statistics = solver->statistics();
  const Data& data = model->data();
  const Vector function = model->function(solver->state(), data.train ? data.train->inputs : data.points);
  fmt::print(
      R"({{"method": "{}", "seconds": {}, "steps": {}, "evaluations": {}, "loss": {}, "function": [{}]}})",
      settings.method, seconds, statistics.steps, statistics.evaluations, statistics.loss,
      fmt::join(function.begin(), function.end(), ", "));
}
