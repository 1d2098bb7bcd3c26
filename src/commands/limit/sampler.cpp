#include "commands/limit/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "support/parallel.hpp"

namespace rhoflow {

Estimate Averages::estimate(const Parts& parts, const Vector& rounding) const {
  Estimate estimate{mean, scatter + bias + stepping + rounding};
  for (const Part& part : parts.all()) {
    if (part.is_largest) part.of(estimate.value) = part.of(largest);
    // A bin that none of N neurons is in may still hold 3/N of the whole, at 95%, and the scatter of one that
    // few are in is as uncertain.
    for (Index row = 0; is_histogram(part) && row < part.rows; ++row) {
      const auto values = part.of(mean).row(row).array();
      const double unseen = 3 * values.sum() / neurons;
      auto errors = part.of(estimate.error).row(row).array();
      errors = (values < unseen).select(errors.max(unseen), errors);
    }
    if (!is_share(part)) continue;
    // Where f is 0 the classes tie, and extrapolation can then leave [0, 1].
    for (Index k = part.offset; k < part.offset + part.rows * part.columns; ++k) {
      const double value = estimate.value[k] = std::clamp(estimate.value[k], 0.0, 1.0);
      estimate.error[k] = std::min(estimate.error[k], std::max(value, 1 - value));
    }
  }
  return estimate;
}

bool may_branch(const Config& config) {
  return config.has_fixed_step() || config.until_stationary();
}

// A larger batch keeps the threads busier, and holds more results in memory.
Index batch_size(Index numbers) {
  constexpr Index fewest = 4, most = 32;
  constexpr double most_numbers = 3e7;
  return std::clamp<Index>(std::llround(most_numbers / product(numbers + 1)), fewest, most);
}

}  // namespace rhoflow
