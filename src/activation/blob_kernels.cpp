#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/blob_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// With s the spread and N the normal distribution function, σ = z N(z/s) + s N′(z/s) and σ′ = N(z/s).
struct Blob {
  ScaledErfc scaled_erfc;

  HWY_INLINE Vec operator()(Vec& value, Vec spread) const {
    const Vec size = hn::Abs(value);
    const Vec x = hn::Div(size, hn::MulAdd(spread, splat(std::numbers::sqrt2), splat(1e-300)));
    const Vec bell = decay(hn::Mul(x, x));
    const Vec tail = hn::Mul(hn::Mul(splat(0.5), bell), scaled_erfc(x));
    const Vec bump = hn::Mul(hn::Mul(spread, splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2)), bell);
    const auto open = hn::Gt(value, hn::Zero(tag));
    value = hn::Add(hn::IfThenElseZero(open, value), hn::NegMulAdd(size, tail, bump));
    return hn::IfThenElse(open, hn::Sub(splat(1), tail), tail);
  }
};

void apply_blob(const Heights& heights) {
  activate<Blob>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_blob);

extern constinit const ActivationFunction blob_activation{
    .name = "blob",
    .apply = simd::apply_blob,
    .second_derivative =
        [](const Activated& at) {
          const double spread = std::max(at.spread, 1e-150), ratio = at.height / spread;
          return std::exp(-ratio * ratio / 2) / (spread * std::sqrt(2 * std::numbers::pi));
        },
    .has_width = true};

}  // namespace rhoflow
#endif
