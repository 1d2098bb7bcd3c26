#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/tanh_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// With z = y + n ln(2)/2, the addition formula combines tanh(z − y) = (2ⁿ − 1)/(2ⁿ + 1) with tanh y = P/Q,
// from Lambert's continued fraction and good to 1e-18. That takes one division. Past 20, tanh is ±1 to
// rounding.
struct HyperbolicTangent {
  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    const V one = splat<V>(1), z = hn::Max(splat<V>(-20), hn::Min(splat<V>(20), value));
    const NearestPower<V> nearest(z, 2 / std::numbers::ln2);
    const V y = hn::NegMulAdd(nearest.exponent, splat<V>(std::numbers::ln2 / 2), z), yy = hn::Mul(y, y);
    const V p = hn::MulAdd(hn::Mul(y, yy), hn::MulAdd(yy, splat<V>(1.0 / 495), splat<V>(4.0 / 33)), y);
    const V q = hn::MulAdd(
        yy, hn::MulAdd(yy, hn::MulAdd(yy, splat<V>(1.0 / 10395), splat<V>(2.0 / 99)), splat<V>(5.0 / 11)),
        one);
    const V below = hn::Sub(nearest.power, one), above = hn::Add(nearest.power, one);
    value = hn::Div(hn::MulAdd(below, q, hn::Mul(above, p)), hn::MulAdd(above, q, hn::Mul(below, p)));
    return hn::NegMulAdd(value, value, one);
  }
};

void apply_tanh(const Heights& heights) {
  activate<HyperbolicTangent>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_tanh);

extern constinit const ActivationFunction tanh_activation{
    .name = "tanh", .apply = simd::apply_tanh, .second_derivative = [](const Activated& at) {
      return -2 * at.value * at.slope;
    }};

}  // namespace rhoflow
#endif
