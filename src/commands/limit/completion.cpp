#include "commands/limit/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/limit/batch.hpp"
#include "rhoflow/flow.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Fewer have no scatter to speak of.
constexpr Index fewest_replicates = 4;
// The halves' kernels start with a rank of only an eighth of the width, so eigenvalues anywhere near that
// far down are missing from the whole and the halves alike, and comparing them shows nothing.
constexpr Index particles_per_eigenvalue = 16;

// All that is known of an eigenvalue past the first `most` is that it lies between 0 and the last one that is
// resolved. Where the particles gather, the small ones come from stragglers that every replicate may lack, so
// the first that is poorly determined ends those that are resolved too.
void bound_tail(const Part& spectra, Index most, Estimate& estimate) {
  const Index length = spectra.shape.back(), count = spectra.rows * spectra.columns / length;
  const MatrixView values(spectra.of(estimate.value).data(), count, length);
  MatrixSpan errors(spectra.of(estimate.error).data(), count, length);
  for (Index row = 0; row < count; ++row) {
    Index last = 0;
    while (last + 1 < std::min(most, length) && 2 * errors(row, last + 1) < values(row, last + 1)) ++last;
    for (Index k = last + 1; k < length; ++k) {
      errors(row, k) =
          std::max({errors(row, k), values(row, k), values(row, last) + errors(row, last) - values(row, k)});
    }
  }
}

// Close eigenvalues repel, and the halves can happen not to show that in one of them. So each takes the
// largest relative bias of itself and its neighbours.
void share_bias(const Part& spectra, const Vector& bias, Estimate& estimate) {
  const Index length = spectra.shape.back(), first = spectra.offset;
  for (Index k = first; k < first + spectra.rows * spectra.columns; ++k) {
    double largest = bias[k];
    if ((k - first) % length > 0 && estimate.value[k - 1] > 0)
      largest = std::max(largest, bias[k - 1] * estimate.value[k] / estimate.value[k - 1]);
    if ((k - first + 1) % length > 0) largest = std::max(largest, bias[k + 1]);
    estimate.error[k] += largest - bias[k];
  }
}

}  // namespace

Completion::Completion(const Study& study, const Records& records, Runner& runner, const Sampler& sampler,
                       const LimitLevel& level, double bytes)
    : study_(study), records_(records), family_(runner.family()), scaling_(family_.scaling(study.accuracy)) {
  const auto wholes = [&](const LimitLevel& of) { return Draw{of.width, of.tolerance}; };
  const Index least_width =
      std::min(level.width, std::max(scaling_.least_width, 2 * particles_per_eigenvalue));
  const bool is_measure = family_.pool(study, {least_width, level.tolerance}, 1) != nullptr;
  const std::optional<LimitLevel> stored =
      is_measure ? level_that_fits(level, least_width, bytes) : std::nullopt;
  if (is_measure && !stored) {
    remarks_.emplace_back("The file has no room for the measure; raise output.max_gigabytes.");
  } else if (stored && (stored->width < level.width || stored->replicates < level.replicates)) {
    remarks_.push_back(
        fmt::format("The measure and the kernels are those of {} replicates of width {}, to fit "
                    "output.max_gigabytes; what is computed from them has wider bars than the curves do.",
                    stored->replicates, stored->width));
  }
  if (records.lacks_matrices()) remarks_.emplace_back(no_room_for_matrices);

  // Without a measure, nothing asks that the kernels be those of every replicate.
  LimitLevel observed = stored.value_or(level);
  if (!stored) observed.replicates = std::min(level.replicates, study.config.limit.replicates);
  if (records.of_kernel_frames().size() > 0) measure_kernel_frames(sampler, observed);
  if (!stored) return;

  std::vector<Draw> draws(stored->replicates, wholes(*stored));
  for (Index k = 0; k < stored->replicates; ++k) draws[k].index = k;
  std::vector<Path> paths;
  for (Vector& packed : run_batch(study, runner, *stored, draws, Runner::Result::path))
    paths.push_back(Path::unpack(std::exchange(packed, {}), std::ssize(study.curves.times())));
  measure_.emplace(study, records, wholes(*stored), family_.pool(study, wholes(*stored), stored->replicates),
                   std::move(paths));

  // A narrower level has more bias, by what each doubling is trusted to take away.
  const double growth = std::pow(2 * sampler.fall(), std::log2(level.width / stored->width));
  const Averages curves = sampler.curves();
  const Vector bias = growth * curves.bias + curves.stepping + study.curves.rounding(curves.mean);
  function_bias_ = study.curves.target() * study.curves.relative_sizes(bias);
  if (records.of_kernel_frames().named("K") == nullptr) kernel_bias_ = study.curves.relative_size(bias);
}

std::optional<LimitLevel> Completion::level_that_fits(LimitLevel level, Index least_width,
                                                      double bytes) const {
  // While it is written, the measure is in memory about three times.
  bytes =
      std::min(bytes - product(2, records_.of_kernel_frames().size(), sizeof(double)), memory_bytes() / 6);
  for (; level.width >= least_width; level.width /= 2) {
    const auto replicate = family_.pool(study_, {level.width, level.tolerance}, 1);
    const double each = StoredMeasure::bytes_of(study_, *replicate);
    for (auto count = static_cast<Index>(std::clamp(bytes / each, 0.0, product(level.replicates)));
         count >= fewest_replicates; count -= 1 + count / 8) {
      // The datasets of the plots and of the overlaps grow with the measure only up to a point.
      const auto pool = family_.pool(study_, {level.width, level.tolerance}, count);
      const auto observation = pool->observe(study_.config);
      Layout layout;
      records_.declare_particles(layout, *pool, *observation);
      level.replicates = count;
      if (layout.bytes() + product(2, count, study_.curves.times().size(), sizeof(double)) <= bytes)
        return level;
    }
    level.replicates = fewest_replicates;
  }
  return std::nullopt;
}

void Completion::measure_kernel_frames(const Sampler& sampler, const LimitLevel& level) {
  const Parts& parts = records_.of_kernel_frames();
  const Averages averages = sampler.kernel_frames(level, parts);
  const Vector rounding = rounding_of(parts, averages.mean, scaling_.kernel_precision);
  of_kernel_frames_ = averages.estimate(parts, rounding);
  const Vector bias = averages.bias + averages.stepping + rounding;
  // A neuron's gate is open or shut, so the replicates can all agree and be wrong. What none of n neurons
  // does may still have a probability of 3/n, at 95%.
  const bool has_gates = scaling_.has_rank_of_width && make_flow(study_.config).activation.has_kink();
  const double unseen_share = 3 / averages.neurons;
  for (const Part& part : parts.all()) {
    if (part.name.ends_with("eigenvalues")) {
      // Extrapolation can overshoot 0 in the tail.
      if (scaling_.series_width > 0) part.of(of_kernel_frames_.value) = part.of(averages.mean).cwiseMax(0);
      share_bias(part, bias, of_kernel_frames_);
      bound_tail(part, scaling_.has_rank_of_width ? level.width / particles_per_eigenvalue : part.columns,
                 of_kernel_frames_);
    }
    if (has_gates && (part.name == "K" || part.name == "K_inner")) {
      MatrixSpan errors = part.of(of_kernel_frames_.error);
      errors = errors.cwiseMax(unseen_share * part.of(averages.mean).cwiseAbs());
    }
    for (Index row = 0; part.axes.back() == "other_point" && row < part.rows; ++row) {
      const double size = part.of(averages.mean).row(row).norm();
      if (size > 0) kernel_bias_ = std::max(kernel_bias_, part.of(bias).row(row).norm() / size);
    }
  }
}

void Completion::declare(Layout& layout) const {
  declare_kernel_frames(layout, study_);
  records_.of_kernel_frames().declare(layout, of_kernel_frames_);
  if (!measure_) return;
  measure_->declare(layout);
  family_.declare_pool(layout, measure_->draw());
  layout.refer(
      "/limit/function_bias", {"time"},
      "What the bar of f from the measure has beside the scatter of its replicates, at a typical input",
      numbers_of(function_bias_));
  layout.refer("/limit/kernel_bias", {}, "The same for a kernel, as a share of the rms of its entries",
               {&kernel_bias_, 1});
}

void Completion::fill(RunWriter& writer) const {
  if (measure_) measure_->fill(writer);
}

std::vector<std::string> Completion::remarks() const {
  std::vector<std::string> all =
      measure_ ? family_.remarks(&measure_->pool(), measure_->frames()) : family_.remarks(nullptr, {});
  all.insert(all.end(), remarks_.begin(), remarks_.end());
  return all;
}

}  // namespace rhoflow
