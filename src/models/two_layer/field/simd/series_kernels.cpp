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
  double *units, *slopes, *moments, *pulls;
};

// The powers of several sources at once hide the latency of their products.
template <Size kGroup>
HWY_INLINE void add_sources(const PackedProbes& own, const SeriesSources& sources, Size first, Size dim,
                            Size terms) {
  Vec cosine[kGroup], power[kGroup], gate[kGroup];
  const double *units = sources.units + first * dim, *values = sources.values + first * terms,
               *slopes = sources.slopes + first * terms;
  RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) {
    cosine[g] = gate[g] = hn::Zero(tag);
    power[g] = splat(1);
    for (Size k = 0; k < dim; ++k)
      cosine[g] = hn::MulAdd(hn::Load(tag, own.units + k * lanes), splat(units[g * dim + k]), cosine[g]);
    // Flush tiny cosines to 0, since their powers would be subnormal and slow.
    cosine[g] = hn::IfThenZeroElse(hn::Lt(hn::Abs(cosine[g]), splat(1e-30)), cosine[g]);
  }
  for (Size n = 0; n < terms; ++n) {
    const Vec slope = hn::Load(tag, own.slopes + n * lanes);
    Vec moment = hn::Load(tag, own.moments + n * lanes);
    RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) {
      moment = hn::MulAdd(power[g], splat(values[g * terms + n]), moment);
      gate[g] = hn::MulAdd(hn::Mul(slope, splat(slopes[g * terms + n])), power[g], gate[g]);
      power[g] = hn::Mul(power[g], cosine[g]);
    }
    hn::Store(moment, tag, own.moments + n * lanes);
    if (n % 8 != 7) continue;
    // In many dimensions most cosines are small, and their series end long before the longest.
    Vec largest = hn::Zero(tag);
    RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) {
      power[g] = hn::IfThenZeroElse(hn::Lt(hn::Abs(power[g]), splat(1e-30)), power[g]);
      largest = hn::Max(largest, hn::Abs(power[g]));
    }
    if (hn::AllTrue(tag, hn::Lt(largest, splat(1e-17)))) break;
  }
  for (Size k = 0; k < dim; ++k) {
    Vec pull = hn::Load(tag, own.pulls + k * lanes);
    RHOFLOW_UNROLL for (Size g = 0; g < kGroup; ++g) pull =
        hn::MulAdd(gate[g], splat(units[g * dim + k]), pull);
    hn::Store(pull, tag, own.pulls + k * lanes);
  }
}

void add_series_terms(const SeriesProbes& probes, const SeriesSources& sources, Size dim, Size terms) {
  constexpr Size group = 4;
  const auto room = hwy::AllocateAligned<double>(2 * (dim + terms) * lanes);
  const PackedProbes own{room.get(), room.get() + dim * lanes, room.get() + (dim + terms) * lanes,
                         room.get() + (dim + 2 * terms) * lanes};
  for (Size first = 0; first < probes.count; first += lanes) {
    const auto pack = [&](const double* from, double* to, Size rows) {
      for (Size k = 0; k < rows; ++k)
        hn::Store(hn::LoadU(tag, from + k * probes.stride + first), tag, to + k * lanes);
    };
    const auto unpack = [&](const double* from, double* to, Size rows) {
      for (Size k = 0; k < rows; ++k)
        hn::StoreU(hn::Load(tag, from + k * lanes), tag, to + k * probes.stride + first);
    };
    pack(probes.units, own.units, dim);
    pack(probes.slopes, own.slopes, terms);
    pack(probes.moments, own.moments, terms);
    pack(probes.pulls, own.pulls, dim);
    Size source = 0;
    for (; source + group <= sources.count; source += group)
      add_sources<group>(own, sources, source, dim, terms);
    for (; source < sources.count; ++source) add_sources<1>(own, sources, source, dim, terms);
    unpack(own.moments, probes.moments, terms);
    unpack(own.pulls, probes.pulls, dim);
  }
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(add_series_terms);

void add_series_terms(const SeriesProbes& probes, const SeriesSources& sources, Size dim, Size terms) {
  HWY_DYNAMIC_DISPATCH(add_series_terms)(probes, sources, dim, terms);
}

}  // namespace rhoflow::simd
#endif
