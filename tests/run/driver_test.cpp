// The driver, on a model that is no network.
#include "run/driver.hpp"

#include <doctest/doctest.h>

#include "run/of_model.hpp"
#include "store/stored_weights.hpp"
#include "support/scratch.hpp"
#include "support/toy_model.hpp"

namespace rhoflow::testing {
namespace {

Config toy_keys() {
  return parse_config("", {"solver.method=dopri5", "solver.tolerance=1e-8", "solver.until=4",
                           "output.times=[0.5, 1, 2, 3]", "output.kernel_frames=2"});
}

TEST_CASE("the driver stores each frame of any model, with its measured error") {
  const Scratch scratch;
  const LinearFit model;
  const Summary summary = run(toy_keys(), model, scratch.path("a.h5"));
  CHECK(summary.status == Status::finished);
  CHECK(summary.reliable_until == 4);

  const RunFile file(scratch.path("a.h5"));
  REQUIRE(file.times() == Vector{{0, 0.5, 1, 2, 3, 4}});
  double worst = 0;
  for (Index frame = 0; frame < file.frames(); ++frame) {
    const Vector error = read_weights(file, frame, model.layout()) - LinearFit::exact(file.times()[frame]);
    worst = std::max(worst, error.norm());
  }
  CHECK(worst < 1e-8);
  CHECK(std::abs(std::log10(summary.error / worst)) < 1);
  CHECK(file.values("/kernels/time") == Vector{{0, 4}});
  CHECK(file.slab("/kernels/w", 1) == file.slab("/w", 5));
}

TEST_CASE("a pass that is stopped at any step goes on to the same bits") {
  const Scratch scratch;
  const LinearFit model;
  const Config config = toy_keys();
  run(config, model, scratch.path("whole.h5"));
  const RunFile whole(scratch.path("whole.h5"));

  for (const Index last_call : {1, 7, 40}) {
    std::atomic<bool> stop = false;
    Index calls = 0;
    Monitor monitor;
    monitor.stop = &stop;
    monitor.stepped = [&](const Progress&) { stop = ++calls == last_call; };
    const auto path = scratch.path("parts.h5");
    REQUIRE(run(config, model, path, Existing::replace, monitor).status == Status::interrupted);

    const Monitor quiet;
    Driver driver(model, config, path, quiet, {});
    driver.resume(config, RunFile(path));
    CHECK(driver.close(driver.drive(HUGE_VAL)).status == Status::finished);
    for (const char* dataset : {"/time", "/w", "/kernels/w", "/solver/evaluations", "/diagnostics/error"})
      CHECK(RunFile(path).values(dataset) == whole.values(dataset));
  }
}

// The same flow, with a price on each velocity.
class PricedFit : public LinearFit {
 public:
  explicit PricedFit(double cost) : priced_{.scales = {}, .velocity_cost = cost} {}
  const Traits& traits() const override { return priced_; }

 private:
  Traits priced_;
};

TEST_CASE("a strict companion that proves costly hands over to a cheap one, wherever the run is stopped") {
  const Scratch scratch;
  const Config config = parse_config(
      "", {"solver.method=bosh3", "solver.tolerance=1e-2", "solver.until=1000", "output.frames=30"});
  const auto errors_of = [&](const Model& model) {
    run(config, model, scratch.path("whole.h5"), Existing::replace);
    return RunFile(scratch.path("whole.h5")).values("/diagnostics/error");
  };
  const PricedFit model(1e7);
  const Vector strict = errors_of(PricedFit(1)), cheap = errors_of(PricedFit(1e12)), mixed = errors_of(model);
  const Index early = std::ranges::mismatch(mixed, strict).in1 - mixed.begin(), late = mixed.size() - early;
  REQUIRE(late > 0);
  CHECK(mixed.tail(late) == cheap.tail(late));
  CHECK(mixed.head(early) != cheap.head(early));

  std::atomic<bool> stop = false;
  Index calls = 0;
  Monitor monitor;
  monitor.stop = &stop;
  monitor.stepped = [&](const Progress&) { stop = ++calls % 97 == 0; };
  const auto path = scratch.path("parts.h5");
  for (Status status = run(config, model, path, Existing::refuse, monitor).status; !has_ended(status);) {
    stop = false;
    Driver driver(model, config, path, monitor, {});
    driver.resume(config, RunFile(path));
    status = driver.close(driver.drive(HUGE_VAL)).status;
  }
  CHECK(RunFile(path).values("/diagnostics/error") == mixed);
}

}  // namespace
}  // namespace rhoflow::testing
