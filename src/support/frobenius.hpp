#pragma once

#include <cmath>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// The Frobenius norm, also where the squares of the entries would overflow or underflow.
inline double frobenius(const Matrix& matrix) {
  return VectorView(matrix.data(), matrix.size()).stableNorm();
}

/// ‖now − first‖ / ‖first‖ in that norm, or NaN if `first` is 0.
inline double relative_change(const Matrix& now, const Matrix& first) {
  const double size = frobenius(first);
  return size > 0 ? frobenius(now - first) / size : std::nan("");
}

}  // namespace rhoflow
