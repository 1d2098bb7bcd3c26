#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/gelu_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// σ = z N(z) and σ′ = N(z) + z N′(z), for the normal distribution function N.
struct Gelu {
  ScaledErfc scaled_erfc;

  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    const V bell = decay(hn::Mul(splat<V>(0.5), hn::Mul(value, value)));
    const V scaled = scaled_erfc(hn::Mul(hn::Abs(value), splat<V>(1 / std::numbers::sqrt2)));
    const V tail = hn::Mul(hn::Mul(splat<V>(0.5), bell), scaled);
    const V gate = hn::IfThenElse(hn::Gt(value, splat<V>(0)), hn::Sub(splat<V>(1), tail), tail);
    const V density = hn::Mul(bell, splat<V>(std::numbers::inv_sqrtpi / std::numbers::sqrt2));
    const V slope = hn::MulAdd(value, density, gate);
    value = hn::Mul(value, gate);
    return slope;
  }
};

void apply_gelu(const Heights& heights) {
  activate<Gelu>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_gelu);

// A blurred ramp is z N(z) + N′(z), and a blurred spike is N′(z).
constexpr Ramp gelu_ramps[] = {{.weight = 1}, {.weight = -1, .order = 2}};
constexpr SumOfRamps gelu_as_ramps{.ramps = gelu_ramps, .blur = 1};

extern constinit const ActivationFunction gelu_activation{
    .name = "gelu",
    .apply = simd::apply_gelu,
    .second_derivative =
        [](const Activated& at) {
          const double square = std::min(at.height * at.height, 1e4);
          return (2 - square) * std::exp(-square / 2) / std::sqrt(2 * std::numbers::pi);
        },
    .as_ramps = &gelu_as_ramps};

}  // namespace rhoflow
#endif
