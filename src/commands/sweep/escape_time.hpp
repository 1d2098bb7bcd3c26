#pragma once

#include "rhoflow/arrays.hpp"

namespace rhoflow {

struct EscapeTime {
  double time = 0;   ///< NaN if no frame has fallen so far.
  double error = 0;  ///< Infinite if no frame has fallen so far for certain.
};

/// When the loss first falls 5% below its start, on the straight line between two frames. The error reaches
/// to the last frame that is above that level for certain, given the loss's `errors`, and the first below it.
EscapeTime escape_time(const Vector& times, const Vector& losses, const Vector& errors);

}  // namespace rhoflow
