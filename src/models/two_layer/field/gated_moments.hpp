#pragma once

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// E[1{x·Θ_j > 0} 1{x·Θ_k > 0} x xᵀ] as block (j, k), for z ~ N(0, I) and x = (z, 1) if `has_bias`, and
/// otherwise x = z.
Matrix gated_moments(const Matrix& inner, bool has_bias);

}  // namespace rhoflow
