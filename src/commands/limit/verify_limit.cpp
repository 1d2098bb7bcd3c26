// `verify` on a limit.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "checks/judge.hpp"
#include "commands/limit/from_measure.hpp"
#include "commands/limit/refiner.hpp"
#include "rhoflow/limit.hpp"
#include "store/replicate_file.hpp"
#include "store/stored_weights.hpp"

namespace rhoflow {
namespace {

Finding check_accuracy_of(const OutputFile& file) {
  const LimitSummary summary = read_limit(file);
  Finding finding;
  finding.offer(summary.levels.back().error, file.values("/limit/accuracy").sum(),
                "the error of the last level");
  if (finding.holds() && summary.status != Status::finished) finding.objection = "the limit has not finished";
  return finding;
}

// The rms of a difference over that of its bar. The replicates in the file may be fewer than the limit's, so
// their own bar counts too.
void compare(const Estimate& fresh, const Vector& stored, const Vector& bars, const std::string& subject,
             Finding& finding) {
  const bool fits = stored.size() == fresh.value.size() && bars.size() == stored.size();
  const double gap = fits ? (fresh.value - stored).stableNorm() : HUGE_VAL;
  finding.offer(gap == 0 || !fits ? gap : gap / (bars + fresh.error).stableNorm(), 1, subject);
}

Finding check_stored_objective(const RunFile& file) {
  const Config keys = file.config();
  const Index last = file.frames() - 1;
  const Estimate fresh =
      over_replicates(file, file.times()[last], [&](const Model& model, const Vector& weights) {
        MemorySink sink;
        model.records(keys)->record(file.times()[last], weights, &sink, nullptr);
        return sink.datasets.at("/diagnostics/objective");
      });
  Finding finding;
  compare(fresh, file.slab("/limit/objective", last), file.slab("/limit/objective_error", last),
          "the difference in J at the end", finding);
  finding.note = "J from the measure, as a share of its bar";
  return finding;
}

// The measure against its checksums, and what is computed from it against the stored estimates.
Finding check_stored(const RunFile& file) {
  Finding finding;
  const auto pool = load_model(file);
  const auto observation = pool->observe(file.config());
  struct ChecksumSink : MemorySink {
    std::span<const std::string> selection() const override { return {&name, 1}; }
    std::string name = checksum_dataset;
  } sink;
  for (Index frame = 0; frame < file.frames(); ++frame) {
    observation->record(0, read_weights(file, frame, pool->layout()), &sink, nullptr);
    if (sink.datasets.at(checksum_dataset) == file.slab(checksum_dataset, frame)) continue;
    finding.offer(HUGE_VAL, 1,
                  fmt::format("the difference in the particles' checksum at t = {:g}", file.times()[frame]));
    return finding;
  }

  if (!pool->data().has_inputs()) return check_stored_objective(file);

  const Matrix& points = pool->data().points;
  const Vector kernel_times = file.values("/kernels/time");
  for (Index frame = 0; frame < file.frames(); ++frame) {
    const double time = file.times()[frame];
    const Index slot = std::ranges::find(kernel_times, time) - kernel_times.begin();
    if (slot == kernel_times.size() && frame + 1 < file.frames()) continue;
    const auto subject = [&](const char* name) {
      return fmt::format("the difference in {} at t = {:g}", name, time);
    };
    compare(function_of_measure(file, time, points), file.slab("/limit/function", frame),
            file.slab("/limit/function_error", frame), subject("f"), finding);
    for (const char* name : {"H", "K"}) {
      if (slot == kernel_times.size() || !file.has(fmt::format("/kernels/{}", name))) continue;
      const Estimate fresh =
          over_replicates(file, time, [&](const Model& model, const Vector& weights) -> Vector {
            return model.kernel(name, weights, points, points).value().reshaped<Eigen::RowMajor>();
          });
      compare(fresh, file.slab(fmt::format("/kernels/{}", name), slot),
              file.slab(fmt::format("/limit/{}_error", name), slot), subject(name), finding);
    }
  }
  finding.note = "f, H and K from the measure, as a share of their bars";
  return finding;
}

// A failure is worse than a pass, and that is worse than no verdict.
bool is_worse(const Check& a, const Check& b) {
  const auto badness = [](const Check& check) {
    const double share = check.threshold > 0 ? check.value / check.threshold : check.value;
    return std::pair(check.status == Verdict::fail ? 2 : (check.status == Verdict::pass ? 1 : 0), share);
  };
  return badness(a) > badness(b);
}

Verification worst_of_replicates(const OutputFile& file, const std::vector<std::string>& required) {
  const Index count = count_replicates(file);
  Verification worst;
  for (Index index = 0; index < count; ++index) {
    const RunFile replicate = replicate_of(file, index);
    Verification own = load_model(replicate)->verify(replicate, required);
    for (Check& check : own.checks) {
      if (check.status == Verdict::fail && !check.reason.starts_with("it is required"))
        check.reason = fmt::format("in replicate {} of {}, {}", index + 1, count, check.reason);
    }
    for (std::size_t k = 0; k < worst.checks.size(); ++k) {
      if (is_worse(own.checks[k], worst.checks[k])) worst.checks[k] = own.checks[k];
    }
    if (index > 0) own.checks = worst.checks;
    if (index == 0 || own.peak.value > worst.peak.value) worst = std::move(own);
  }
  // A finite network that is not a minimum says nothing of whether its limit is one.
  worst.is_global_minimum.reset();
  worst.excess = std::nan("");
  worst.conclusion = fmt::format("These are the worst of the {} replicates in the limit's measure.", count);
  return worst;
}

}  // namespace

Verification verify_limit(const OutputFile& file, const std::vector<std::string>& required) {
  Verification result;
  if (file.has("/measure")) {
    result = worst_of_replicates(file, required);
  } else {
    result.checks = {{.name = "accuracy"}};
    // This throws, and says why there is nothing else to check.
    if (std::ranges::count(required, "accuracy") < std::ssize(required)) RunFile::with_measure(file);
    result.peak.value = std::nan("");
    result.conclusion = "This limit stores no measure, so the laws of the flow cannot be checked on it.";
  }
  for (Check& check : result.checks) {
    if (check.name == "accuracy") check = judge(check.name, check_accuracy_of(file), "", required);
    if (check.name == "stored")
      check = judge(check.name, check_stored(RunFile::with_measure(file)), "", required);
  }
  result.time = read_limit(file).time;
  return result;
}

}  // namespace rhoflow
