#include "models/two_layer/kinks/plane_kernels.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/two_layer/kinks/plane_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "support/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

template <Size kTiles, Size kCount>
HWY_INLINE void store_heights(const Normals& normals, Size plane, const double* directions, double* heights) {
  Tile products[kTiles][kCount];
  multiply_tiles(normals.tiles + plane * normals.dim, directions, normals.width, normals.dim, products,
                 normals.length(plane + kTiles * widest - 1));
  RHOFLOW_UNROLL for (Size t = 0; t < kTiles; ++t) {
    RHOFLOW_UNROLL for (Size j = 0; j < kCount; ++j)
        store_tile(products[t][j], heights + j * normals.count + plane + t * widest);
  }
}

void plane_heights(Normals normals, const double* directions, Size count, double* heights) {
  Size plane = 0;
  // A single direction takes several tiles at once, to hide the latency of the additions.
  for (; count == 1 && plane + tile_group * widest <= normals.count; plane += tile_group * widest) {
    store_heights<tile_group, 1>(normals, plane, directions, heights);
  }
  for (; plane < normals.count; plane += widest) {
    Size j = 0;
    for (; j + tile_group <= count; j += tile_group) {
      store_heights<1, tile_group>(normals, plane, directions + j * normals.width,
                                   heights + j * normals.count);
    }
    for (; j < count; ++j)
      store_heights<1, 1>(normals, plane, directions + j * normals.width, heights + j * normals.count);
  }
}

void choose_pulls(const double* heights, const double* above, const double* below, Size count, double gap,
                  double* pulls) {
  for (Size i = 0; i < count; i += lanes) {
    const Vec height = hn::LoadU(tag, heights + i);
    hn::StoreU(hn::Or(hn::IfThenElseZero(hn::Gt(height, hn::Set(tag, gap)), hn::LoadU(tag, above + i)),
                      hn::IfThenElseZero(hn::Lt(height, hn::Set(tag, -gap)), hn::LoadU(tag, below + i))),
               tag, pulls + i);
  }
}

template <Size kParticles, Size kComponents>
HWY_INLINE void sum_group(const Normals& normals, const double* pulls, Size component, double* forces) {
  Vec sums[kParticles][kComponents];
  RHOFLOW_UNROLL for (Size j = 0; j < kParticles; ++j) {
    RHOFLOW_UNROLL for (Size k = 0; k < kComponents; ++k) sums[j][k] = hn::Zero(tag);
  }
  for (Size tile = 0; tile < normals.count; tile += widest) {
    const double* values = normals.tiles + tile * normals.dim + component * widest;
    RHOFLOW_UNROLL for (Size lane = 0; lane < widest; lane += lanes) {
      RHOFLOW_UNROLL for (Size j = 0; j < kParticles; ++j) {
        const Vec pull = hn::LoadU(tag, pulls + j * normals.count + tile + lane);
        RHOFLOW_UNROLL for (Size k = 0; k < kComponents; ++k) {
          sums[j][k] = hn::MulAdd(pull, hn::LoadU(tag, values + k * widest + lane), sums[j][k]);
        }
      }
    }
  }
  RHOFLOW_UNROLL for (Size j = 0; j < kParticles; ++j) {
    RHOFLOW_UNROLL for (Size k = 0; k < kComponents; ++k) forces[j * normals.width + component + k] =
        sum_of(sums[j][k]);
  }
}

// Takes enough components at once to keep eight independent sums in flight, and then the remainder. The order
// within each sum does not depend on the grouping.
template <Size kParticles, Size kComponents = 8 / kParticles>
HWY_INLINE void sum_components(const Normals& normals, const double* pulls, double* forces,
                               Size component = 0) {
  for (; component + kComponents <= normals.dim; component += kComponents)
    sum_group<kParticles, kComponents>(normals, pulls, component, forces);
  if constexpr (kComponents > 1)
    sum_components<kParticles, kComponents - 1>(normals, pulls, forces, component);
}

void sum_pulls(Normals normals, const double* pulls, Size count, double* forces) {
  Size j = 0;
  for (; j + 4 <= count; j += 4)
    sum_components<4>(normals, pulls + j * normals.count, forces + j * normals.width);
  for (; j < count; ++j) sum_components<1>(normals, pulls + j * normals.count, forces + j * normals.width);
}

Size planes_within(const double* heights, Size count, double reach, Size* planes) {
  const Vec bound = hn::Set(tag, reach);
  Size found = 0;
  // A word of flags at a time, since a branch on each vector would be mispredicted.
  for (Size first = 0; first < count; first += 64) {
    std::uint64_t flags = 0;
    const Size length = std::min<Size>(64, count - first);
    for (Size i = 0; i < length; i += lanes) {
      flags |= std::uint64_t{bits_of(hn::Le(hn::Abs(hn::LoadU(tag, heights + first + i)), bound))} << i;
    }
    if (length < 64) flags &= (std::uint64_t{1} << length) - 1;
    for (; flags != 0; flags &= flags - 1) planes[found++] = first + std::countr_zero(flags);
  }
  return found;
}

template <Size kCount>
HWY_INLINE void dot_group(const Normals& normals, const Size* planes, const double* vector, double* rates) {
  Vec sums[kCount];
  RHOFLOW_UNROLL for (Size k = 0; k < kCount; ++k) sums[k] = hn::Zero(tag);
  const Size length = normals.length(*std::max_element(planes, planes + kCount));
  for (Size c = 0; c < length; c += lanes) {
    const Vec part = hn::LoadU(tag, vector + c);
    RHOFLOW_UNROLL for (Size k = 0; k < kCount; ++k) {
      sums[k] = hn::MulAdd(hn::LoadU(tag, normals.rows + planes[k] * normals.width + c), part, sums[k]);
    }
  }
  RHOFLOW_UNROLL for (Size k = 0; k < kCount; ++k) rates[k] = sum_of(sums[k]);
}

void listed_dots(Normals normals, const Size* planes, Size count, const double* vector, double* rates) {
  Size k = 0;
  for (; k + 4 <= count; k += 4) dot_group<4>(normals, planes + k, vector, rates + k);
  for (; k < count; ++k) dot_group<1>(normals, planes + k, vector, rates + k);
}

template <Size kCount>
HWY_INLINE void add_group(const Normals& normals, const Size* planes, const double* amounts, double* vector) {
  Vec factors[kCount];
  const double* rows[kCount];
  RHOFLOW_UNROLL for (Size k = 0; k < kCount; ++k) {
    factors[k] = hn::Set(tag, amounts[k]);
    rows[k] = normals.rows + planes[k] * normals.width;
  }
  const Size length = normals.length(*std::max_element(planes, planes + kCount));
  for (Size c = 0; c < length; c += lanes) {
    Vec sum = hn::LoadU(tag, vector + c);
    RHOFLOW_UNROLL for (Size k = 0; k < kCount; ++k) sum =
        hn::MulAdd(factors[k], hn::LoadU(tag, rows[k] + c), sum);
    hn::StoreU(sum, tag, vector + c);
  }
}

void add_listed(Normals normals, const Size* planes, Size count, const double* amounts, double* vector) {
  Size k = 0;
  for (; k + 4 <= count; k += 4) add_group<4>(normals, planes + k, amounts + k, vector);
  for (; k < count; ++k) add_group<1>(normals, planes + k, amounts + k, vector);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(plane_heights);
HWY_EXPORT(choose_pulls);
HWY_EXPORT(sum_pulls);
HWY_EXPORT(planes_within);
HWY_EXPORT(listed_dots);
HWY_EXPORT(add_listed);

void plane_heights(const Normals& normals, const double* directions, Size count, double* heights) {
  HWY_DYNAMIC_DISPATCH(plane_heights)(normals, directions, count, heights);
}

void choose_pulls(const double* heights, const double* above, const double* below, Size count, double gap,
                  double* pulls) {
  HWY_DYNAMIC_DISPATCH(choose_pulls)(heights, above, below, count, gap, pulls);
}

void sum_pulls(const Normals& normals, const double* pulls, Size count, double* forces) {
  HWY_DYNAMIC_DISPATCH(sum_pulls)(normals, pulls, count, forces);
}

Size planes_within(const double* heights, Size count, double reach, Size* planes) {
  return HWY_DYNAMIC_DISPATCH(planes_within)(heights, count, reach, planes);
}

void listed_dots(const Normals& normals, const Size* planes, Size count, const double* vector,
                 double* rates) {
  HWY_DYNAMIC_DISPATCH(listed_dots)(normals, planes, count, vector, rates);
}

void add_listed(const Normals& normals, const Size* planes, Size count, const double* amounts,
                double* vector) {
  HWY_DYNAMIC_DISPATCH(add_listed)(normals, planes, count, amounts, vector);
}

}  // namespace rhoflow::simd
#endif
