// What the kernel files share. Highway includes it once for each instruction set, hence the odd guard.
#if defined(RHOFLOW_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RHOFLOW_TILE_INL
#undef RHOFLOW_TILE_INL
#else
#define RHOFLOW_TILE_INL
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "support/simd/target.hpp"

// Arrays of vectors stay in registers only if their loops are unrolled.
#define RHOFLOW_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using TagOf = hn::CappedTag<Real, widest_of<Real>>;
template <class Real>
using VecOf = hn::Vec<TagOf<Real>>;
template <class Real>
constexpr Size lanes_of = hn::MaxLanes(TagOf<Real>());
/// A cache line of numbers, in as many vectors as that takes.
template <class Real>
using TileOf = VecOf<Real>[widest_of<Real> / lanes_of<Real>];

// Gives a scope the usual names for vectors of this type, so that one source serves both precisions.
#define RHOFLOW_VECTORS_OF(Real)               \
  using Tag [[maybe_unused]] = TagOf<Real>;    \
  using Vec [[maybe_unused]] = VecOf<Real>;    \
  using Tile [[maybe_unused]] = TileOf<Real>;  \
  [[maybe_unused]] static constexpr Tag tag{}; \
  [[maybe_unused]] static constexpr Size lanes = lanes_of<Real>, tile_vectors = widest_of<Real> / lanes

RHOFLOW_VECTORS_OF(double);
/// Tiles that a product works on at once: eight accumulators hide the latency of two FMA units.
constexpr Size tile_group = lanes;

template <class V>
using NumberOf = hn::TFromD<hn::DFromV<V>>;

template <class V = Vec>
HWY_INLINE V splat(double value) {
  return hn::Set(hn::DFromV<V>(), static_cast<NumberOf<V>>(value));
}

/// A vector from aligned numbers of its own type, or of a lower precision.
template <class D, class Real>
HWY_INLINE hn::Vec<D> load_as(D d, const Real* from) {
  if constexpr (std::is_same_v<Real, hn::TFromD<D>>) {
    return hn::Load(d, from);
  } else {
    return hn::PromoteTo(d, hn::Load(hn::Rebind<Real, D>(), from));
  }
}

/// The compiler turns this into the instruction set's own conversions.
template <class From, class To>
HWY_INLINE void convert(const From* __restrict from, Size count, To* __restrict to) {
  for (Size k = 0; k < count; ++k) to[k] = static_cast<To>(from[k]);
}

/// `call(count)`, with a count from kLeast to kMost as a constant.
template <Size kMost, Size kLeast = 1, class Call>
HWY_INLINE void with_constant(Size count, const Call& call) {
  if constexpr (kMost > kLeast) {
    if (count < kMost) return with_constant<kMost - 1, kLeast>(count, call);
  }
  call(std::integral_constant<Size, kMost>());
}

template <class Real>
HWY_INLINE void load_tile(const Real* from, TileOf<Real>& tile) {
  RHOFLOW_UNROLL for (Size v = 0; v * lanes_of<Real> < widest_of<Real>; ++v) tile[v] =
      hn::LoadU(TagOf<Real>(), from + v * lanes_of<Real>);
}

template <class Real>
HWY_INLINE void store_tile(const TileOf<Real>& tile, Real* to) {
  RHOFLOW_UNROLL for (Size v = 0; v * lanes_of<Real> < widest_of<Real>; ++v)
      hn::StoreU(tile[v], TagOf<Real>(), to + v * lanes_of<Real>);
}

HWY_INLINE double sum_of(Vec vector) {
  return hn::GetLane(hn::SumOfLanes(tag, vector));
}

template <class Real = double>
HWY_INLINE unsigned bits_of(hn::Mask<TagOf<Real>> mask) {
  std::uint8_t bytes[8];
  hn::StoreMaskBits(TagOf<Real>(), mask, bytes);
  return bytes[0] | (lanes_of<Real> > 8 ? bytes[1] << 8 : 0);
}

/// The dot products of the rows of each of kTiles packed tiles with kCount `vectors` that lie `stride` apart,
/// over the first `depth` of the `dim` components.
template <Size kTiles, Size kCount, class Real>
HWY_INLINE void multiply_tiles(const Real* tiles, const Real* vectors, Size stride, Size dim,
                               TileOf<Real> (&products)[kTiles][kCount], Size depth = PTRDIFF_MAX) {
  using Vec = VecOf<Real>;
  constexpr Size tile_vectors = widest_of<Real> / lanes_of<Real>;
  const auto add_component = [&](Size k, auto combine) HWY_ATTR {
    TileOf<Real> rows[kTiles];
    RHOFLOW_UNROLL for (Size t = 0; t < kTiles; ++t)
        load_tile(tiles + (t * dim + k) * widest_of<Real>, rows[t]);
    RHOFLOW_UNROLL for (Size j = 0; j < kCount; ++j) {
      const Vec component = hn::Set(TagOf<Real>(), vectors[j * stride + k]);
      RHOFLOW_UNROLL for (Size t = 0; t < kTiles; ++t) {
        RHOFLOW_UNROLL for (Size v = 0; v < tile_vectors; ++v)
            combine(rows[t][v], component, products[t][j][v]);
      }
    }
  };
  add_component(0, [](Vec a, Vec b, Vec& sum) HWY_ATTR { sum = hn::Mul(a, b); });
  for (Size k = 1; k < (depth < dim ? depth : dim); ++k)
    add_component(k, [](Vec a, Vec b, Vec& sum) HWY_ATTR { sum = hn::MulAdd(a, b, sum); });
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
