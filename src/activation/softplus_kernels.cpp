#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/erfc_series.hpp"
#include "activation/function.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "activation/softplus_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// With u = e^(−|z|), log(1 + u) is 2 artanh(u/(u + 2)), and also ln 2 + 2 artanh((u − 1)/(u + 3)). One of the
// two arguments is under 0.172.
struct Softplus {
  template <class V>
  HWY_INLINE V operator()(V& value, V /*spread*/) const {
    constexpr double series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
    const V tail = decay(hn::Abs(value));
    const V shift = hn::IfThenElseZero(hn::Lt(hn::Abs(value), splat<V>(0.88)), splat<V>(1));
    const V s = hn::Div(hn::Sub(tail, shift), hn::Add(tail, hn::Add(shift, splat<V>(2)))),
            square = hn::Mul(s, s);
    const V logarithm =
        hn::MulAdd(hn::MulAdd(square, polynomial<by_precision<V>(10, 4)>(square, series), splat<V>(2)), s,
                   hn::Mul(shift, splat<V>(std::numbers::ln2)));
    const auto open = hn::Gt(value, splat<V>(0));
    value = hn::Add(hn::IfThenElseZero(open, value), logarithm);
    return hn::Div(hn::IfThenElse(open, splat<V>(1), tail), hn::Add(splat<V>(1), tail));
  }
};

void apply_softplus(const Heights& heights) {
  activate<Softplus>(heights);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow {

RHOFLOW_DISPATCH_ACTIVATION(apply_softplus);

extern constinit const ActivationFunction softplus_activation{
    .name = "softplus", .apply = simd::apply_softplus, .second_derivative = [](const Activated& at) {
      return at.slope * (1 - at.slope);
    }};

}  // namespace rhoflow
#endif
