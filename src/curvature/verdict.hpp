#pragma once

#include "curvature/hessian_operator.hpp"
#include "rhoflow/curvature.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow {

struct Judgement {
  Curvature curvature;  ///< Without its time and its way down, which need the model.
  Vector way_down;      ///< As a change of the weights; empty if there is none.
};

/// Finds `count` eigenvalues at each end, with about `products` products for each at the most. At rest it
/// also gives a verdict.
Judgement judge_curvature(HessianOperator& hessian, const Scales& scales, bool is_at_rest, Index count,
                          Index products);

}  // namespace rhoflow
