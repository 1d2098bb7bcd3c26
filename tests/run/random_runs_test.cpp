// Runs of random keys, through every way in which a run is made, stopped, refined and read. Two ways must
// give the same bytes, which stray memory would not. `scripts/test sanitize` runs many more of them.
#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "rhoflow/rhoflow.hpp"
#include "run/deferral.hpp"
#include "run/passes.hpp"
#include "store/memory.hpp"
#include "support/random.hpp"
#include "support/random_keys.hpp"

namespace rhoflow::testing {
namespace {

// Some flows never come to rest, and some slide along kinks for long.
Index steps_allowed(Config config) {
  constexpr double most_steps = 2000, most_cost = 3e8;
  return std::llround(std::clamp(most_cost / make_model(config)->traits().velocity_cost, 10.0, most_steps));
}

class StopAfter : public Monitor {
 public:
  explicit StopAfter(Index steps) : left_(steps) {
    stop = &is_due_;
    stepped = [this](const Progress&) { is_due_ = --left_ <= 0; };
  }

 private:
  Index left_;
  std::atomic<bool> is_due_ = false;
};

bool have_same_bytes(const Vector& a, const Vector& b) {
  return std::ranges::equal(std::as_bytes(numbers_of(a)), std::as_bytes(numbers_of(b)));
}

void check_same(const RunFile& in_memory, const RunFile& other) {
  for (const Layout::Dataset& dataset : in_memory.datasets()->layout()->datasets()) {
    const std::string& path = dataset.path;
    CAPTURE(path);
    if (dataset.kind == Layout::Kind::text || dataset.kind == Layout::Kind::fixed_text) {
      CHECK(in_memory.texts(path) == other.texts(path));
    } else {
      CHECK(have_same_bytes(in_memory.values(path), other.values(path)));
    }
  }
}

// Each command may refuse the run, but no more than that.
void use(const RunFile& file, const Scratch& scratch) {
  const double between_frames = 0.9 * file.times()[std::min<Index>(file.frames() - 1, 2)];
  const Matrix inputs = Matrix::Ones(2, std::ssize(file.texts("/data/columns")));
  error_of([&] {
    for (const Check& law : verify(file).checks) {
      if (law.name == "stored") CHECK_MESSAGE(law.status != Verdict::fail, law.reason);
    }
  });
  error_of([&] { predict(file, inputs, {.time = between_frames}); });
  error_of([&] { predict(file, inputs, {.method = "ridgeless"}); });
  error_of([&] { kernel_matrix(file, "K", {.points = inputs}); });
  error_of([&] { curvature(file, {.count = 2}); });
  for (const char* name : {"weights.csv", "frames.vtkhdf"})
    error_of([&] { export_run(file, scratch.path(name), {.replace = true}); });
}

// Few runs need a tighter pass, so this makes one regardless, and lets the first go as drive_passes() does.
std::optional<RunFile> refined(Config config, const std::filesystem::path& output, Storage& storage) {
  const auto model = make_model(config);
  const StopAfter monitor(steps_allowed(config));
  auto driver = std::make_unique<Driver>(*model, config, output, monitor, Stopwatch(), storage);
  driver->begin(config);
  if (!is_complete(driver->drive(HUGE_VAL).status)) return std::nullopt;
  driver->save();
  auto tighter = driver->again({.tolerance = config.solver.tolerance / 3, .index = 1});
  if (!is_complete(tighter->drive(HUGE_VAL).status)) return std::nullopt;
  tighter->replace(*driver);
  driver.reset();
  drive_passes(std::move(tighter), *model, monitor, HUGE_VAL);
  return RunFile(storage.open(output));
}

using Tally = std::map<std::string, Index>;

void try_refinement(const Config& config, const Scratch& scratch, Tally& tally) {
  Memory memory;
  const auto on_disk = refined(config, scratch.path("refined.h5"), disk());
  REQUIRE(refined(config, memory_name, memory).has_value() == on_disk.has_value());
  if (!on_disk) return;
  ++tally[config.until_stationary() ? "refined to rest" : "refined"];
  check_same(
      RunFile(OutputFile(std::make_shared<DeferredRun>(memory.outputs[memory_name], std::nullopt, nullptr),
                         memory_name)),
      *on_disk);
  use(*on_disk, scratch);
}

void try_run(const Config& config, Random& random, const Scratch& scratch, Tally& tally) {
  RunInMemory whole;
  if (!error_of([&] { whole = run_in_memory(config, StopAfter(steps_allowed(config))); }).empty()) {
    ++tally["refused"];
    return;
  }
  ++tally[std::string(name(whole.summary.status))];
  use(whole.file.value(), scratch);

  const auto path = scratch.path("run.h5");
  const Index most_steps = steps_allowed(config);
  const auto first_steps = static_cast<Index>(std::pow(most_steps, random.uniform()));
  if (run(config, path, Existing::refuse, StopAfter(first_steps)).can_resume) {
    ++tally["resumed"];
    resume(path, {}, StopAfter(most_steps));
  }
  const RunInMemory part = run_in_memory(config, StopAfter(first_steps));
  const RunInMemory rest = resume_in_memory(part.file.value(), {}, StopAfter(most_steps));
  if (!has_ended(whole.summary.status)) return;
  check_same(*whole.file, RunFile(path));
  check_same(*whole.file, rest.file.value());
  save(*whole.file, scratch.path("saved.h5"));
  check_same(*whole.file, RunFile(scratch.path("saved.h5")));

  const double later = random.uniform() < 0.5 ? HUGE_VAL : 3 * whole.summary.progress.time + 1;
  error_of([&] {
    resume(path, {.until = later, .max_seconds = {}}, StopAfter(most_steps));
    use(resume_in_memory(*whole.file, {.until = later, .max_seconds = {}}, StopAfter(most_steps))
            .file.value(),
        scratch);
    ++tally["extended"];
  });
  if (!config.has_fixed_step()) try_refinement(config, scratch, tally);
}

Index from_environment(const char* variable, Index otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stol(value) : otherwise;
}

TEST_CASE("random runs give the same bytes however they are made") {
  const Index first = from_environment("RHOFLOW_FIRST_SEED", 0),
              count = from_environment("RHOFLOW_SEEDS", 12);
  Tally tally;
  for (Index seed = first; seed < first + count; ++seed) {
    const Scratch scratch;
    const std::vector<std::string> keys = random_keys(seed, scratch);
    // A sanitizer ends the process before doctest can say which keys it was on.
    const std::string described = fmt::format("{}", fmt::join(keys, " "));
    if (std::getenv("RHOFLOW_SEEDS") != nullptr) fmt::print(stderr, "{}\n", described);
    CAPTURE(described);
    Random random(seed, Purpose::replicates, 1);
    CHECK_NOTHROW(try_run(parse_config("", keys), random, scratch, tally));
  }
  if (std::getenv("RHOFLOW_SEEDS") != nullptr) fmt::print(stderr, "{}\n", tally);
  CHECK(tally["refused"] <= count / 3 + 1);
}

}  // namespace
}  // namespace rhoflow::testing
