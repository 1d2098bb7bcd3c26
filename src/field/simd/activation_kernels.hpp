#pragma once

#include "field/simd/target.hpp"
#include "rhoflow/activation.hpp"

namespace rhoflow::simd {

/// Two row-major arrays of one shape, with a column for each input x.
struct Heights {
  double* values;  ///< x·Θ on the way in, and σ on the way out.
  double* slopes;
  const double* spreads;  ///< The blob's ε|x|, padded.
  Size rows, columns, value_stride, slope_stride;
};

void activate(Activation::Kind kind, const Heights& heights);

}  // namespace rhoflow::simd
