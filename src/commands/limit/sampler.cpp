#include "commands/limit/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "commands/limit/batch.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The most replicates whose results are in memory together, and the most numbers that those may have.
constexpr Index most_in_batch = 32;
constexpr double most_batch_numbers = 3e7;
// The first replicates of a level get a time check and probes.
constexpr Index checked_replicates = 2;
// If their bias is under this share of their scatter, a better estimate of it is not worth half the work.
constexpr double slight_bias = 1.0 / 3;
// A time check is made on a run that is this many times cheaper than the level's, but of at least this width.
constexpr double cheapness_of_check = 8;
constexpr Index narrowest_check = 128;

Index batch_size(Index numbers) {
  return std::clamp<Index>(std::llround(most_batch_numbers / product(numbers + 1)), 4, most_in_batch);
}

}  // namespace

// A gradient flow to a finite time depends continuously on its start. Fixed steps can be chaotic, and which
// state a run rests in can depend on any detail.
bool Sampler::may_branch() const {
  return study_.config.has_fixed_step() || study_.config.until_stationary();
}

// The error of the time steps is that of the flow that the runs of every width approach.
Index Sampler::checked_width(const LimitLevel& level) const {
  if (may_branch()) return level.width;
  const auto halvings =
      static_cast<int>(std::log2(cheapness_of_check) / std::log2(scaling_.cost_of_doubling));
  return std::min(level.width, std::max({level.width >> halvings, narrowest_check, scaling_.least_width}));
}

bool Sampler::needs_halves(const Ensemble& ensemble, Index always_halved) const {
  if (ensemble.count() != always_halved) return ensemble.halved() == ensemble.count();
  const auto size = [&](const Vector& errors) { return study_.curves.relative_size(errors); };
  return !(size(ensemble.bias()) <= slight_bias * size(ensemble.scatter()));
}

void Sampler::add_curves(const LimitLevel& level, Ensemble& ensemble) const {
  const Index always_halved = may_branch() || scaling_.has_noisy_halves ? most_replicates : 2;
  while (ensemble.count() < level.replicates) {
    const Index first = ensemble.count();
    Index count = std::min(batch_size(ensemble.mean().size()), level.replicates - first);
    if (first < always_halved) count = std::min(count, always_halved - first);
    const bool halves = first < always_halved || needs_halves(ensemble, always_halved);
    add_batch(level, count, {first == 0 ? checked_replicates : 0, halves ? count : 0}, Runner::Result::curves,
              ensemble);
  }
}

Ensemble Sampler::kernel_frames(const LimitLevel& level, Index size) const {
  // Close eigenvalues repel, by as much as the kernel errs. So their bias may fall no faster than the scatter
  // does. The kernels of orbits are dear, and have little of either.
  const Index halved = scaling_.has_rank_of_width || may_branch() ? 4 : 1;
  Ensemble ensemble(size, may_branch(), scaling_.is_spectral ? scaling_.fall_of_bias : std::numbers::sqrt2);
  while (ensemble.count() < level.replicates) {
    add_batch(level, std::min(batch_size(size), level.replicates - ensemble.count()),
              ensemble.count() == 0 ? Extras{1, halved} : Extras{0, 0}, Runner::Result::kernel_frames,
              ensemble);
  }
  return ensemble;
}

void Sampler::add_batch(const LimitLevel& level, Index count, Extras extras, Runner::Result result,
                        Ensemble& ensemble) const {
  const Index first = ensemble.count(), narrow = checked_width(level);
  const auto draw = [&](Index width, Index k, Role role) {
    return Draw{width, level.tolerance, first + k, role};
  };
  std::vector<Draw> draws;
  const auto ask = [&](Index width, Index replicates, Role role) {
    for (Index k = 0; k < replicates; ++k) draws.push_back(draw(width, k, role));
  };
  ask(level.width, extras.checked, Role::probe_check);
  ask(narrow, extras.checked, Role::time_check);
  ask(level.width, count, Role::whole);
  ask(level.width, extras.halved, Role::first_half);
  ask(level.width, extras.halved, Role::second_half);
  if (narrow < level.width) ask(narrow, extras.checked, Role::whole);
  const std::vector<Vector> results = run_batch(study_, runner_, level, draws, result);
  const auto of = [&](Index width, Index k, Role role) -> const Vector& {
    return results[std::ranges::find(draws, draw(width, k, role)) - draws.begin()];
  };

  const auto change_by = [&](Index width, Index k, Role role) -> Vector {
    const Vector change = (of(width, k, role) - of(width, k, Role::whole)).cwiseAbs();
    return result == Runner::Result::curves ? study_.curves.over_neighbours(change) : change;
  };
  for (Index k = 0; k < extras.checked; ++k) {
    ensemble.add_time_check(change_by(narrow, k, Role::time_check));
    if (of(level.width, k, Role::probe_check).size() > 0)
      ensemble.add_probe_check(change_by(level.width, k, Role::probe_check));
  }
  for (Index k = 0; k < count; ++k) {
    const Vector& whole = of(level.width, k, Role::whole);
    if (k < extras.halved) {
      ensemble.add(whole, (of(level.width, k, Role::first_half) + of(level.width, k, Role::second_half)) / 2);
    } else {
      ensemble.add(whole);
    }
  }
}

Estimate estimate_of(const Ensemble& ensemble, const Parts& parts, const Vector& rounding) {
  Estimate estimate{ensemble.mean(), ensemble.scatter() + ensemble.bias() + ensemble.stepping() + rounding};
  for (const Part& part : parts.all()) {
    if (part.is_largest) part.of(estimate.value) = part.of(ensemble.largest());
  }
  return estimate;
}

}  // namespace rhoflow
