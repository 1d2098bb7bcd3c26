#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/erf_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

struct ErrorFunction {
  ScaledErfc scaled_erfc;

  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    const V size = hn::Abs(value), square = hn::Mul(value, value);
    const V bell = decay(square), slope = hn::Mul(splat<V>(2 * std::numbers::inv_sqrtpi), bell);
    // Near 0, 1 − erfc cancels, and erf z = σ′ z Σ (2z²)ᵏ/(2k + 1)!! does not.
    constexpr double odd[] = {
        1,           1. / 3,       1. / 15,       1. / 105,       1. / 945,         1. / 10395,
        1. / 135135, 1. / 2027025, 1. / 34459425, 1. / 654729075, 1. / 13749310575, 1. / 316234143225};
    const V near =
        hn::Mul(hn::Mul(slope, size), polynomial<by_precision<V>(12, 7)>(hn::Add(square, square), odd));
    const V far = hn::NegMulAdd(bell, scaled_erfc(size), splat<V>(1));
    value = hn::CopySign(hn::IfThenElse(hn::Lt(size, splat<V>(0.5)), near, far), value);
    return slope;
  }
};

void apply_erf(const Heights& heights) {
  activate<ErrorFunction>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_erf);

// erf z = 2 N(√2 z) − 1, and N is a blurred step.
constexpr Ramp erf_step[] = {{.weight = 2, .order = 1}};
constexpr SumOfRamps erf_as_ramps{.ramps = erf_step, .blur = 1 / std::numbers::sqrt2, .offset = -1};

extern constinit const ActivationFunction erf_activation{
    .name = "erf",
    .apply = simd::apply_erf,
    .second_derivative = [](const Activated& at) { return -2 * at.height * at.slope; },
    .as_ramps = &erf_as_ramps};

}  // namespace rhoflow
#endif
