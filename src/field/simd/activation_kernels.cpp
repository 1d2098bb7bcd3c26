#include "field/simd/activation_kernels.hpp"

#include <algorithm>
#include <numbers>

#include "field/simd/erfc_series.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/simd/activation_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "field/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

HWY_INLINE Vec splat(double value) {
  return hn::Set(tag, value);
}

// e^(−x) for x ≥ 0, cut off before it is subnormal and slow.
HWY_INLINE Vec decay(Vec x) {
  const Vec largest = splat(670);
  return hn::IfThenZeroElse(hn::Gt(x, largest), hn::Exp(tag, hn::Neg(hn::Min(x, largest))));
}

// e^(x²) erfc(x) for x ≥ 0, by Clenshaw's recurrence.
HWY_INLINE Vec scaled_erfc(Vec x, const double* series) {
  x = hn::Min(x, splat(erfc_series::largest));
  const Vec t =
      hn::MulSub(splat(erfc_series::stretch), hn::Div(x, hn::Add(x, splat(erfc_series::centre))), splat(1));
  const Vec twice = hn::Add(t, t);
  Vec last = hn::Zero(tag), before = hn::Zero(tag);
  for (int k = erfc_series::terms - 1; k > 0; --k) {
    const Vec next = hn::MulAdd(twice, last, hn::Sub(splat(series[k]), before));
    before = last;
    last = next;
  }
  return hn::Div(hn::MulAdd(t, last, hn::Sub(splat(series[0]), before)), hn::MulAdd(splat(2), x, splat(1)));
}

// Each of these turns `value` from x·Θ into σ, and returns σ′.

struct Relu {
  HWY_INLINE Vec operator()(Vec& value, Vec /*spread*/) const {
    const auto open = hn::Gt(value, hn::Zero(tag));
    value = hn::IfThenElseZero(open, value);
    return hn::IfThenElseZero(open, splat(1));
  }
};

// From e^(−2|z|) − 1, which keeps the digits of a small z. Past 20 it is ±1 to rounding.
struct HyperbolicTangent {
  HWY_INLINE Vec operator()(Vec& value, Vec /*spread*/) const {
    const Vec fall = hn::Expm1(tag, hn::Mul(splat(-2), hn::Min(hn::Abs(value), splat(20))));
    value = hn::CopySign(hn::Div(fall, hn::Add(splat(2), fall)), value);
    return hn::NegMulAdd(value, value, splat(1));
  }
};

struct ErrorFunction {
  const double* series = erfc_series::coefficients().data();

  HWY_INLINE Vec operator()(Vec& value, Vec /*spread*/) const {
    const Vec size = hn::Abs(value), square = hn::Mul(value, value);
    const Vec bell = decay(square), slope = hn::Mul(splat(2 * std::numbers::inv_sqrtpi), bell);
    // Near 0, 1 − erfc cancels, and erf z = σ′ z Σ (2z²)ᵏ/(2k + 1)!! does not.
    Vec sum = splat(1);
    RHOFLOW_UNROLL for (int k = 11; k > 0; --k) sum =
        hn::MulAdd(hn::Mul(square, splat(2.0 / (2 * k + 1))), sum, splat(1));
    const Vec near = hn::Mul(hn::Mul(slope, size), sum);
    const Vec far = hn::NegMulAdd(bell, scaled_erfc(size, series), splat(1));
    value = hn::CopySign(hn::IfThenElse(hn::Lt(size, splat(0.5)), near, far), value);
    return slope;
  }
};

struct Softplus {
  HWY_INLINE Vec operator()(Vec& value, Vec /*spread*/) const {
    const Vec tail = decay(hn::Abs(value));
    const auto open = hn::Gt(value, hn::Zero(tag));
    value = hn::Add(hn::IfThenElseZero(open, value), hn::Log1p(tag, tail));
    return hn::Div(hn::IfThenElse(open, splat(1), tail), hn::Add(splat(1), tail));
  }
};

// With s the spread and N the normal distribution function, σ = z N(z/s) + s N′(z/s) and σ′ = N(z/s).
struct Blob {
  const double* series = erfc_series::coefficients().data();

  HWY_INLINE Vec operator()(Vec& value, Vec spread) const {
    const Vec size = hn::Abs(value);
    const Vec x = hn::Div(size, hn::MulAdd(spread, splat(std::numbers::sqrt2), splat(1e-300)));
    const Vec bell = decay(hn::Mul(x, x));
    const Vec tail = hn::Mul(hn::Mul(splat(0.5), bell), scaled_erfc(x, series));
    const Vec bump = hn::Mul(hn::Mul(spread, splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2)), bell);
    const auto open = hn::Gt(value, hn::Zero(tag));
    value = hn::Add(hn::IfThenElseZero(open, value), hn::NegMulAdd(size, tail, bump));
    return hn::IfThenElse(open, hn::Sub(splat(1), tail), tail);
  }
};

template <class Function>
void apply(const Heights& heights) {
  const Function function;
  for (Size row = 0; row < heights.rows; ++row) {
    for (Size column = 0; column < heights.columns; column += lanes) {
      double* values = heights.values + row * heights.value_stride + column;
      double* slopes = heights.slopes + row * heights.slope_stride + column;
      // A row's last, short vector goes through a buffer.
      const Size count = std::min(lanes, heights.columns - column);
      const bool is_short = count < lanes;
      HWY_ALIGN double last_values[lanes] = {}, last_slopes[lanes];
      if (is_short) std::copy_n(values, count, last_values);
      Vec value = hn::LoadU(tag, is_short ? last_values : values);
      const Vec slope = function(value, hn::LoadU(tag, heights.spreads + column));
      hn::StoreU(value, tag, is_short ? last_values : values);
      hn::StoreU(slope, tag, is_short ? last_slopes : slopes);
      if (!is_short) continue;
      std::copy_n(last_values, count, values);
      std::copy_n(last_slopes, count, slopes);
    }
  }
}

void activate(Activation::Kind kind, const Heights& heights) {
  constexpr decltype(&apply<Relu>) by_kind[] = {apply<Relu>, apply<HyperbolicTangent>, apply<ErrorFunction>,
                                                apply<Softplus>, apply<Blob>};
  by_kind[static_cast<int>(kind)](heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(activate);

void activate(Activation::Kind kind, const Heights& heights) {
  HWY_DYNAMIC_DISPATCH(activate)(kind, heights);
}

}  // namespace rhoflow::simd
#endif
