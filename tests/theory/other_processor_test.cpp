#include <doctest/doctest.h>

#include "support/problems.hpp"
#include "support/scratch.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow {
namespace {

TEST_CASE("a run passes verify on every instruction set, whichever wrote it") {
  const std::vector<testing::Overrides> runs{
      {"data.samples=12", "particles.count=30"},
      {"data.samples=12", "particles.count=30", "flow.weight_decay=0.02"},
      {"data.samples=30", "particles.count=4", "data.labels=random"},
      // A perfect fit, whose loss is all rounding.
      {"data.samples=inf", "particles.count=1", "teacher.count=1", "data.dim=3"},
      {"data.samples=inf", "particles.count=3"}};
  for (testing::Overrides keys : runs) {
    CAPTURE(keys.back());
    keys.insert(keys.end(), {"solver.until=stationary", "output.kernel_points=16", "data.test_samples=10",
                             "solver.max_seconds=1"});
    const testing::Scratch scratch;
    run(parse_config("", keys), scratch.path("run.h5"));
    const RunFile file(scratch.path("run.h5"));
    testing::on_every_target([&] {
      const Verification result = verify(file, {"stored"});
      for (const Check& check : result.checks) {
        CAPTURE(check.reason);
        CHECK(check.status != Verdict::fail);
      }
    });
  }
}

}  // namespace
}  // namespace rhoflow
