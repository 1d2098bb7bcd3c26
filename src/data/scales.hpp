#pragma once

#include <cmath>

#include "rhoflow/data.hpp"

namespace rhoflow {

/// The scales of the inputs and targets, at the pace 1.
inline Scales scales_of(const Sample& rows) {
  const auto size_of = [](const auto& values) {
    const double size = values.norm() / std::sqrt(values.rows());
    return size > 0 ? size : 1;
  };
  return {.target = size_of(rows.targets), .input = size_of(rows.inputs)};
}

}  // namespace rhoflow
