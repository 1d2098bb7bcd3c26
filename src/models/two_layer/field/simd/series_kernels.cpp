#include "models/two_layer/field/simd/series_kernels.hpp"

#include <hwy/aligned_allocator.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/two_layer/field/simd/series_kernels.cpp"
#include <hwy/foreach_target.h>

#include "support/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// One vector of probes, packed so that it stays in the L1 cache.
struct PackedProbes {
  Size first;
  double *slopes, *moments;
};

// Tiny numbers become 0, since their powers would be subnormal and slow.
HWY_INLINE Vec flushed(Vec value) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(value), splat(1e-30)), value);
}

// The powers of several sources at once hide the latency of their products.
template <Size kGroup>
HWY_INLINE void add_sources(const SeriesPairs& pairs, const PackedProbes& own, Size first,
                            const SeriesTerm* terms, Size count) {
  Vec cosine[kGroup], power[kGroup], gate[kGroup];
  double* cosines = pairs.cosines + first * pairs.probes + own.first;
  const double* slopes = pairs.source_slopes + first * count;
  RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) {
    cosine[g] = flushed(hn::LoadU(tag, cosines + g * pairs.probes));
    gate[g] = hn::Zero(tag);
    power[g] = splat(1);
  }
  for (Size n = 0; n < count; ++n) {
    if (n % 4 == 3) {
      Vec largest = hn::Zero(tag);
      RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) {
        power[g] = flushed(power[g]);
        largest = hn::Max(largest, hn::Abs(power[g]));
      }
      if (hn::AllTrue(tag, hn::Lt(largest, splat(terms[n].least_power)))) break;
    }
    const Vec slope = hn::Load(tag, own.slopes + n * lanes);
    Vec moment = hn::Load(tag, own.moments + n * lanes);
    RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) {
      const Vec source = splat(slopes[g * count + n]);
      gate[g] = hn::MulAdd(hn::Mul(slope, source), power[g], gate[g]);
      power[g] = hn::Mul(power[g], cosine[g]);
      moment = hn::MulAdd(source, power[g], moment);
    }
    hn::Store(moment, tag, own.moments + n * lanes);
    if (n + 1 < count && terms[n + 1].order > terms[n].order + 1) {
      RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) power[g] = hn::Mul(power[g], cosine[g]);
    }
  }
  RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) hn::StoreU(gate[g], tag, cosines + g * pairs.probes);
}

void sum_series(const SeriesPairs& pairs, const SeriesTerm* terms, Size count) {
  constexpr Size group = 4;
  const auto room = hwy::AllocateAligned<double>(2 * count * lanes);
  for (Size first = 0; first < pairs.probes; first += lanes) {
    const PackedProbes own{first, room.get(), room.get() + count * lanes};
    for (Size n = 0; n < count; ++n) {
      hn::Store(hn::LoadU(tag, pairs.probe_slopes + n * pairs.stride + first), tag, own.slopes + n * lanes);
      hn::Store(hn::LoadU(tag, pairs.moments + n * pairs.stride + first), tag, own.moments + n * lanes);
    }
    Size source = 0;
    for (; source + group <= pairs.sources; source += group)
      add_sources<group>(pairs, own, source, terms, count);
    for (; source < pairs.sources; ++source) add_sources<1>(pairs, own, source, terms, count);
    for (Size n = 0; n < count; ++n)
      hn::StoreU(hn::Load(tag, own.moments + n * lanes), tag, pairs.moments + n * pairs.stride + first);
  }
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(sum_series);

void sum_series(const SeriesPairs& pairs, const SeriesTerm* terms, Size count) {
  HWY_DYNAMIC_DISPATCH(sum_series)(pairs, terms, count);
}

}  // namespace rhoflow::simd
#endif
