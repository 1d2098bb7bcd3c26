// What the activations share. Highway includes it once for each instruction set, hence the odd guard.
#if defined(RHOFLOW_APPLY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RHOFLOW_APPLY_INL
#undef RHOFLOW_APPLY_INL
#else
#define RHOFLOW_APPLY_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"
#include "support/simd/tile-inl.hpp"

// Defines simd::NAME, which calls the function of that name for the processor's instruction set.
#define RHOFLOW_DISPATCH_ACTIVATION(NAME) \
  namespace simd {                        \
  HWY_EXPORT(NAME);                       \
  void NAME(const Heights& heights) {     \
    HWY_DYNAMIC_DISPATCH(NAME)(heights);  \
  }                                       \
  }                                       \
  static_assert(true)

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

/// One or the other, by the precision of the vector type.
template <class V, class Full, class Single>
HWY_INLINE constexpr auto by_precision(Full full, Single single) {
  if constexpr (sizeof(NumberOf<V>) == sizeof(double)) {
    return full;
  } else {
    return single;
  }
}

/// Σ terms[k] xᵏ, as kChains interleaved Horner schemes in a power of x, which hides the latency of one.
template <int kTerms, int kChains = 2, class V, class Term>
HWY_INLINE V polynomial(V x, const Term* terms) {
  V power = x, chains[kChains];
  RHOFLOW_UNROLL for (int c = 1; c < kChains; c *= 2) power = hn::Mul(power, power);
  RHOFLOW_UNROLL for (int c = 0; c < kChains; ++c) {
    const int last = c + (kTerms - 1 - c) / kChains * kChains;
    chains[c] = splat<V>(terms[last]);
    RHOFLOW_UNROLL for (int k = last - kChains; k >= 0; k -= kChains) chains[c] =
        hn::MulAdd(chains[c], power, splat<V>(terms[k]));
  }
  V sum = chains[kChains - 1];
  RHOFLOW_UNROLL for (int c = kChains - 2; c >= 0; --c) sum = hn::MulAdd(sum, x, chains[c]);
  return sum;
}

/// The whole number n that is nearest to `factor` x, and 2ⁿ, which must be a normal number.
template <class V>
struct NearestPower {
  V exponent, power;

  HWY_INLINE NearestPower(V x, double factor) {
    // Adding this rounds to a whole number, and leaves the exponent of 2ⁿ in the lowest bits.
    const V shift = splat<V>(by_precision<V>(0x1.8p52 + 1023, 0x1.8p23 + 127)),
            shifted = hn::MulAdd(x, splat<V>(factor), shift);
    exponent = hn::Sub(shifted, shift);
    power = hn::BitCast(hn::DFromV<V>(), hn::ShiftLeft<by_precision<V>(52, 23)>(
                                             hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), shifted)));
  }
};

// e^(−x) for x ≥ 0, flushed to 0 before it becomes subnormal and slow. It takes half the operations of
// Highway's general Exp.
template <class V>
HWY_INLINE V decay(V x) {
  // ln 2 in two parts, of which the first has an exact product with the exponent (Cody and Waite's
  // reduction).
  constexpr double high = by_precision<V>(0x1.62e42feep-1, 0x1.62e4p-1),
                   low = by_precision<V>(1.90821492927058770002e-10, 1.4286068203094172e-6);
  constexpr double taylor[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                               1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                               1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
  const V largest = splat<V>(by_precision<V>(670, 60)), size = hn::Min(x, largest);
  const NearestPower<V> nearest(size, -std::numbers::log2e);
  const V y =
      hn::NegMulAdd(nearest.exponent, splat<V>(low), hn::MulSub(nearest.exponent, splat<V>(-high), size));
  const V rise = hn::MulAdd(hn::Mul(y, y), polynomial<by_precision<V>(12, 6)>(y, taylor), y);
  return hn::IfThenZeroElse(hn::Gt(x, largest), hn::MulAdd(nearest.power, rise, nearest.power));
}

// e^(x²) erfc(x) for x ≥ 0.
struct ScaledErfc {
  const double* series = erfc_series::coefficients().data();
  const float* single_series = erfc_series::coefficients<float>().data();

  template <class V>
  HWY_INLINE V operator()(V x) const {
    x = hn::Min(x, splat<V>(erfc_series::largest));
    const V t = hn::MulSub(splat<V>(erfc_series::stretch),
                           hn::Div(x, hn::Add(x, splat<V>(erfc_series::centre))), splat<V>(1));
    return hn::Div(
        polynomial<erfc_series::terms_of<NumberOf<V>>, 4>(t, by_precision<V>(series, single_series)),
        hn::MulAdd(splat<V>(2), x, splat<V>(1)));
  }
};

// `count` heights of one row, which are worked on as numbers of the type Work.
template <class Work, class Real, class Function>
HWY_INLINE void apply_to_row(const Function& function, Real* values, Real* slopes, const double* spreads,
                             Size count) {
  RHOFLOW_VECTORS_OF(Work);
  const auto on_vectors = [&](Work* own_values, Work* own_slopes, Size first, Size length) HWY_ATTR {
    for (Size k = 0; k < length; k += lanes) {
      Vec value = hn::LoadU(tag, own_values + k), spread = hn::Zero(tag);
      if constexpr (std::is_same_v<Work, double>) {
        if (spreads != nullptr) spread = hn::LoadU(tag, spreads + first + k);
      }
      const Vec slope = function(value, spread);
      hn::StoreU(value, tag, own_values + k);
      hn::StoreU(slope, tag, own_slopes + k);
    }
  };
  Size done = 0;
  if constexpr (std::is_same_v<Work, Real>) on_vectors(values, slopes, 0, done = count / lanes * lanes);
  // Numbers of another type, and a last, short vector, go through a buffer.
  for (constexpr Size buffered = 256; done < count; done += buffered) {
    HWY_ALIGN Work own_values[buffered], own_slopes[buffered];
    const Size length = std::min(buffered, count - done);
    hn::Store(hn::Zero(tag), tag, own_values + (length - 1) / lanes * lanes);
    convert(values + done, length, own_values);
    on_vectors(own_values, own_slopes, done, length);
    convert(own_values, length, values + done);
    convert(own_slopes, length, slopes + done);
  }
}

/// `Function` turns a vector from x·Θ into σ, and returns σ′. If it takes only doubles, it gets them in
/// either precision.
template <class Function>
void activate(const Heights& any, const Function& function = {}) {
  constexpr bool takes_singles = lanes > 1 && std::is_invocable_v<Function, VecOf<float>&, VecOf<float>>;
  const auto on_rows = [&](const auto& heights, auto work) HWY_ATTR {
    for (Size row = 0; row < heights.rows; ++row) {
      apply_to_row<decltype(work)>(function, heights.values + row * heights.value_stride,
                                   heights.slopes + row * heights.slope_stride, heights.spreads,
                                   heights.columns);
    }
  };
  using Least = std::conditional_t<takes_singles, float, double>;
  if (const auto* singles = std::get_if<HeightsOf<float>>(&any)) return on_rows(*singles, Least{});
  const auto& doubles = std::get<HeightsOf<double>>(any);
  doubles.precision == Precision::single ? on_rows(doubles, Least{}) : on_rows(doubles, double{});
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
