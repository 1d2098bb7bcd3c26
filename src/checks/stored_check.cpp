#include "checks/stored_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/observables.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

constexpr double relative_rounding = 1e-10;
constexpr Index most_nudges = 8;

// Infinite if the sizes differ, or where only one is NaN.
double largest_difference(const Vector& a, const Vector& b) {
  if (a.size() != b.size()) return HUGE_VAL;
  double largest = 0;
  for (Index k = 0; k < a.size(); ++k) {
    if (a[k] == b[k] || (std::isnan(a[k]) && std::isnan(b[k]))) continue;
    const double difference = std::abs(a[k] - b[k]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

struct Difference {
  double size, allowed;

  static Difference between(const Vector& stored, const Vector& fresh) {
    double largest = 0;
    for (const double value : fresh)
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    constexpr double underflow = 1e-280;
    return {largest_difference(stored, fresh), relative_rounding * largest + underflow};
  }
  double share() const { return size / allowed; }
};

// Moves the weights by a few hundred ulps, too little to take a particle off the planes that it lies on.
Vector nudged(Vector weights, Index trial) {
  Random random(trial, Purpose::particles);
  for (double& weight : weights) weight *= 1 + 1e-13 * (random.uniform() - 0.5);
  return weights;
}

}  // namespace

StoredCheck::StoredCheck(const RunFile& file, std::unique_ptr<Observation> observation, const Scales& scales)
    : file_(file), observation_(std::move(observation)), kernel_times_(file.values("/kernels/time")) {
  Layout layout;
  observation_->declare(layout);
  for (const Layout::Dataset& dataset : layout.datasets()) {
    if (dataset.values.empty() || !file.has(dataset.path)) continue;
    const VectorView fresh(dataset.values.data(), std::ssize(dataset.values));
    Difference difference = Difference::between(file.values(dataset.path), fresh);
    // This record, like Φ, may consist only of rounding error.
    if (dataset.path == "/field/V") difference.allowed += relative_rounding * scales.target * scales.input;
    finding_.offer(difference.share(), 1, "the difference in " + dataset.path);
    compared_.insert(dataset.path);
  }
  for (const double time : kernel_times_) {
    if (!(time <= file.times().maxCoeff()) || std::ranges::binary_search(file.times(), time)) continue;
    finding_.offer(HUGE_VAL, 1, "the difference in /kernels/time");
  }
}

std::array<MemorySink, 2> StoredCheck::record(double time, const Vector& weights, bool has_kernels) {
  std::array<MemorySink, 2> sinks;
  observation_->record(time, weights, sinks.data(), has_kernels ? &sinks[1] : nullptr);
  return sinks;
}

// Another processor rounds otherwise, and a record such as the speed at rest is little but rounding. So a
// record that differs is allowed ten times the change that nudging the weights' last digits makes in it.
void StoredCheck::add(const Vector& weights, Index frame) {
  // A replicate of a limit has no records of its own.
  if (!finding_.holds() || !file_.has("/diagnostics")) return;
  ++frames_;
  const double time = file_.times()[frame];
  const std::array slabs{frame, std::ranges::find(kernel_times_, time) - kernel_times_.begin()};
  const bool has_kernels = slabs[1] < kernel_times_.size();
  const auto fresh = record(time, weights, has_kernels);
  std::map<std::string, Difference> differences;
  for (std::size_t k = 0; k < fresh.size(); ++k) {
    for (const auto& [dataset, values] : fresh[k].datasets) {
      const bool is_stored = file_.has(dataset);
      (is_stored ? compared_ : absent_).insert(dataset);
      if (!is_stored) continue;
      const Vector stored = file_.slab(dataset, slabs[k]);
      // A run that was resumed without an observable has NaN for it in those frames.
      if (dataset.starts_with(observed_group) && stored.array().isNaN().all()) continue;
      differences[dataset] = Difference::between(stored, values);
    }
  }
  if (const auto checksum = differences.extract(checksum_dataset); checksum && checksum.mapped().size > 0) {
    finding_.offer(HUGE_VAL, 1, fmt::format("the difference in the particles' checksum at t = {:g}", time));
    return;
  }

  const auto is_unexplained = [](const auto& entry) { return entry.second.share() > 1; };
  for (Index trial = 0; trial < most_nudges && std::ranges::any_of(differences, is_unexplained); ++trial) {
    const auto other = record(time, nudged(weights, trial), has_kernels);
    for (auto& [dataset, difference] : differences) {
      const std::size_t k = fresh[0].datasets.contains(dataset) ? 0 : 1;
      const double change = largest_difference(other[k].datasets.at(dataset), fresh[k].datasets.at(dataset));
      if (std::isfinite(change)) difference.allowed = std::max(difference.allowed, 10 * change);
    }
  }
  for (const auto& [dataset, difference] : differences)
    finding_.offer(difference.share(), 1, fmt::format("the difference in {} at t = {:g}", dataset, time));
}

Finding StoredCheck::finding() const {
  Finding finding = finding_;
  if (finding.holds())
    finding.note = fmt::format("{} datasets match in {} frames", compared_.size(), frames_);
  if (!absent_.empty()) finding.note += fmt::format("; the file lacks {}", fmt::join(absent_, ", "));
  return finding;
}

}  // namespace rhoflow
