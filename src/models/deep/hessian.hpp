#pragma once

#include "curvature/hessian_operator.hpp"
#include "models/deep/setup.hpp"

namespace rhoflow::deep {

/// The Hessian of J in the variables W/√η, with every gate held as it is. At rest, the neurons of
/// vanished.hpp count as 0, and have one direction between them. The setup must outlive it.
std::unique_ptr<HessianOperator> hessian_at(const Setup& setup, Vector weights, bool is_at_rest);

}  // namespace rhoflow::deep
