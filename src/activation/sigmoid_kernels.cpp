#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/sigmoid_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// From e^(−|z|), so that σ′ keeps its digits in both tails.
struct Sigmoid {
  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    const V tail = decay(hn::Abs(value)), upper = hn::Div(splat<V>(1), hn::Add(splat<V>(1), tail));
    const V lower = hn::Mul(tail, upper);
    // The comparison lets a height that is not a number through.
    value =
        hn::IfThenElse(hn::Gt(value, splat<V>(0)), upper, hn::IfThenElse(hn::Eq(value, value), lower, value));
    return hn::Mul(upper, lower);
  }
};

// z times that.
struct Silu {
  template <class V>
  HWY_INLINE V operator()(V& value, V spread) const {
    V gate = value;
    const V gate_slope = Sigmoid()(gate, spread), slope = hn::MulAdd(value, gate_slope, gate);
    value = hn::Mul(value, gate);
    return slope;
  }
};

void apply_sigmoid(const Heights& heights) {
  activate<Sigmoid>(heights);
}

void apply_silu(const Heights& heights) {
  activate<Silu>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_sigmoid);
RHOFLOW_DISPATCH_ACTIVATION(apply_silu);

extern constinit const ActivationFunction sigmoid_activation{
    .name = "sigmoid", .apply = simd::apply_sigmoid, .second_derivative = [](const Activated& at) {
      return -at.slope * std::tanh(at.height / 2);
    }};

extern constinit const ActivationFunction silu_activation{
    .name = "silu", .apply = simd::apply_silu, .second_derivative = [](const Activated& at) {
      return (2 - at.height * std::tanh(at.height / 2)) / std::pow(2 * std::cosh(at.height / 2), 2);
    }};

}  // namespace rhoflow
#endif
