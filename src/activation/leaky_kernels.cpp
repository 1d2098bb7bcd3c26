#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/leaky_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// σ′(0) is the slope of least size between those of the two sides.
struct Leaky {
  double leak;

  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    const V zero = splat<V>(0);
    const V shut = hn::IfThenElse(hn::Lt(value, zero), splat<V>(leak), splat<V>(std::max(leak, 0.0)));
    const V slope = hn::IfThenElse(hn::Gt(value, zero), splat<V>(1), shut);
    value = hn::Mul(value, slope);
    return slope;
  }
};

void apply_leaky(const Heights& heights) {
  activate(heights, Leaky{std::visit([](const auto& own) { return own.activation.leak; }, heights)});
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_leaky);

constexpr auto no_bend = [](const Activated&) { return 0.0; };

extern constinit const ActivationFunction leaky_relu_activation{.name = "leaky-relu",
                                                                .apply = simd::apply_leaky,
                                                                .second_derivative = no_bend,
                                                                .is_homogeneous = true,
                                                                .has_kink = true,
                                                                .has_leak = true};

extern constinit const ActivationFunction linear_activation{.name = "linear",
                                                            .apply = simd::apply_leaky,
                                                            .second_derivative = no_bend,
                                                            .is_homogeneous = true,
                                                            .leak = 1};

extern constinit const ActivationFunction abs_activation{.name = "abs",
                                                         .apply = simd::apply_leaky,
                                                         .second_derivative = no_bend,
                                                         .is_homogeneous = true,
                                                         .has_kink = true,
                                                         .leak = -1};

}  // namespace rhoflow
#endif
