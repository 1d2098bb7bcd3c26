#pragma once

#include <limits>

namespace rhoflow {

/// That of products and activations. States, and sums over more than a panel of rows, are always in double.
enum class Precision { full, single };

/// The relative spacing of its numbers.
constexpr double rounding_of(Precision precision) {
  return precision == Precision::single ? std::numeric_limits<float>::epsilon()
                                        : std::numeric_limits<double>::epsilon();
}

}  // namespace rhoflow
