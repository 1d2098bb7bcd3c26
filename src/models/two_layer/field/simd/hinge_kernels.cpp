#include "models/two_layer/field/simd/hinge_kernels.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/two_layer/field/simd/hinge_kernels.cpp"
#include <hwy/foreach_target.h>

#include "activation/apply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// One neuron of a pair is at its threshold h. The other's threshold is then g = (k − ρh)/√(1 − ρ²).
struct OnThreshold {
  Vec other_open, other_density;
  Vec owen;  // T(h, g/h)

  // T(h, a) = 1/2π ∫ exp(−h²(1 + x²)/2)/(1 + x²) dx from 0 to a. For a > 1 it is turned into T(ah, 1/a)
  // (Owen, 1956).
  HWY_INLINE OnThreshold(Vec h, Vec tail_of_h, Vec g, const OwenRule& rule, const ScaledErfc& scaled_erfc) {
    const Vec half = splat(0.5), size = hn::Min(hn::Abs(g), splat(1e100));
    const Vec bell = decay(hn::Mul(hn::Mul(half, size), size));
    const Vec tail = hn::Mul(hn::Mul(half, bell), scaled_erfc(hn::Mul(size, splat(1 / std::numbers::sqrt2))));
    other_open = hn::IfThenElse(hn::Lt(g, hn::Zero(tag)), tail, hn::Sub(splat(1), tail));
    other_density = hn::Mul(bell, splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2));

    const Vec larger = hn::Max(hn::Abs(h), size), slope = hn::Div(hn::Min(hn::Abs(h), size), larger);
    const Vec exponent = hn::Mul(hn::Mul(half, larger), larger);
    const Vec square = hn::Mul(slope, slope);
    Vec sum = hn::Zero(tag);
    for (Size node = 0; node < rule.count; ++node) {
      const Vec radius = hn::MulAdd(square, splat(rule.squares[node]), splat(1));
      sum = hn::MulAdd(decay(hn::Mul(exponent, radius)), hn::Div(splat(rule.weights[node]), radius), sum);
    }
    sum = hn::Mul(sum, slope);
    const Vec turned = hn::Sub(hn::NegMulAdd(tail, tail_of_h, hn::Mul(half, hn::Add(tail, tail_of_h))), sum);
    owen =
        hn::Xor(hn::IfThenElse(hn::Gt(size, hn::Abs(h)), turned, sum), hn::And(hn::Xor(g, h), splat(-0.0)));
  }
};

// Both are open with the probability (N(h) + N(k) − 1{hk < 0})/2 − T(h, g/h) − T(k, g′/k). The rest is
// Stein's identity.
void add_hinge_pulls(const HingeNeurons& probes, const HingeNeurons& sources, Size dim, const OwenRule& rule,
                     double* pulls) {
  const ScaledErfc scaled_erfc;
  const auto room = hwy::AllocateAligned<double>(2 * dim * lanes);
  double *units = room.get(), *along_sources = room.get() + dim * lanes;
  const Vec one = splat(1), zero = hn::Zero(tag);
  for (Size first = 0; first < probes.count; first += lanes) {
    for (Size c = 0; c < dim; ++c)
      hn::Store(hn::LoadU(tag, probes.units + c * probes.stride + first), tag, units + c * lanes);
    std::fill_n(along_sources, dim * lanes, 0.0);
    const Vec h = hn::LoadU(tag, probes.thresholds + first), tail = hn::LoadU(tag, probes.tails + first),
              density = hn::LoadU(tag, probes.densities + first);
    Vec along_own = zero, of_bias = zero;
    for (Size source = 0; source < sources.count; ++source) {
      const double* unit = sources.units + source;
      Vec cosine = zero;
      for (Size c = 0; c < dim; ++c)
        cosine = hn::MulAdd(hn::Load(tag, units + c * lanes), splat(unit[c * sources.stride]), cosine);
      const Vec size = hn::Min(hn::Abs(cosine), one), side = hn::CopySign(one, cosine);
      cosine = hn::Mul(side, size);
      const Vec sine = hn::Sqrt(hn::Mul(hn::Sub(one, size), hn::Add(one, size)));
      const Vec inverse = hn::Div(one, hn::Max(sine, splat(1e-150)));
      const Vec k = splat(sources.thresholds[source]), other_tail = splat(sources.tails[source]);
      // b − ρa, without the cancellation near ρ = ±1.
      const auto given = [&](Vec a, Vec b) HWY_ATTR {
        return hn::Mul(hn::MulAdd(hn::Sub(side, cosine), a, hn::NegMulAdd(side, a, b)), inverse);
      };
      const OnThreshold own(h, tail, given(h, k), rule, scaled_erfc),
          other(k, other_tail, given(k, h), rule, scaled_erfc);
      const Vec tails = hn::Add(hn::CopySign(tail, h), hn::CopySign(other_tail, k));
      const Vec both =
          hn::Sub(hn::NegMulAdd(splat(0.5), tails, hn::IfThenElseZero(hn::Gt(hn::Min(h, k), zero), one)),
                  hn::Add(own.owen, other.owen));

      const Vec length = splat(sources.lengths[source]), bias = splat(sources.biases[source]);
      const Vec at_edge = hn::NegMulAdd(hn::Mul(cosine, h), length, bias);
      along_own = hn::MulAdd(at_edge, own.other_open,
                             hn::MulAdd(hn::Mul(sine, length), own.other_density, along_own));
      const Vec through_edges = hn::MulAdd(splat(sources.densities[source]), other.other_open,
                                           hn::Mul(hn::Mul(cosine, density), own.other_open));
      of_bias = hn::MulAdd(bias, both, hn::MulAdd(length, through_edges, of_bias));
      const Vec gate = hn::Mul(length, both);
      for (Size c = 0; c < dim; ++c) {
        hn::Store(hn::MulAdd(gate, splat(unit[c * sources.stride]), hn::Load(tag, along_sources + c * lanes)),
                  tag, along_sources + c * lanes);
      }
    }
    const auto add = [&](Size row, Vec pull) HWY_ATTR {
      double* sum = pulls + row * probes.stride + first;
      hn::StoreU(hn::Add(hn::LoadU(tag, sum), pull), tag, sum);
    };
    along_own = hn::Mul(along_own, density);
    for (Size c = 0; c < dim; ++c)
      add(c,
          hn::MulAdd(along_own, hn::Load(tag, units + c * lanes), hn::Load(tag, along_sources + c * lanes)));
    add(dim, of_bias);
  }
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(add_hinge_pulls);

void add_hinge_pulls(const HingeNeurons& probes, const HingeNeurons& sources, Size dim, const OwenRule& rule,
                     double* pulls) {
  HWY_DYNAMIC_DISPATCH(add_hinge_pulls)(probes, sources, dim, rule, pulls);
}

}  // namespace rhoflow::simd
#endif
