#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/relu_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

struct Relu {
  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    const auto open = hn::Gt(value, splat<V>(0));
    value = hn::IfThenElseZero(open, value);
    return hn::IfThenElseZero(open, splat<V>(1));
  }
};

void apply_relu(const Heights& heights) {
  activate<Relu>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_relu);

extern constinit const ActivationFunction relu_activation{
    .name = "relu",
    .apply = simd::apply_relu,
    .second_derivative = [](const Activated&) { return 0.0; },
    .is_homogeneous = true,
    .has_kink = true};

}  // namespace rhoflow
#endif
