#pragma once

#include <cmath>

#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {

/// Adds N(0, 2 `heat`) to each number, where `heat` is the temperature times the length of the step. Row j
/// has the noise of item `first_item` + j in that step.
inline void add_thermal_noise(Index seed, Index first_item, Index step, double heat, MatrixSpan change) {
  const double spread = std::sqrt(2 * heat);
  for_each_block({spread > 0 ? change.rows() : 0, 128}, product(change.size(), 300),
                 [&](Index first, Index count) {
                   for (Index j = first; j < first + count; ++j) {
                     Random random(seed, Purpose::thermal_noise, first_item + j, step);
                     for (double& number : change.row(j)) number += spread * random.normal();
                   }
                 });
}

}  // namespace rhoflow
