#pragma once

#include <optional>

#include "rhoflow/data.hpp"

namespace rhoflow {

/// The targets Y at a sample's kernel points, with a row for each; nothing unless the points are training
/// rows.
std::optional<Matrix> targets_of_rows_at_points(const Data& data);

/// The kernel–target alignment ⟨K, YYᵀ⟩ / (‖K‖ ‖YYᵀ‖) of Cristianini et al. (2001), in the Frobenius product
/// and not centred. NaN without targets.
double alignment(const Matrix& kernel, const std::optional<Matrix>& targets);

}  // namespace rhoflow
