#include "field/simd/population_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/simd/population_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "field/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// Four of a's directions meet all of b's at a time.
constexpr Size strip = 4;
using Strip = double[strip][largest_source_block];

HWY_INLINE Size offset(Size source, Size component, Size components) {
  return (source / widest * components + component) * widest + source % widest;
}

void fill_cosines(const double* rows, const SourceBlock& b, Size dim, Strip& cosines) {
  for (Size k = 0; k < b.count; k += widest) {
    Tile products[strip];
    multiply_tile<strip>(b.tiles + k * dim, rows, dim, dim, products);
    RHOFLOW_UNROLL for (Size i = 0; i < strip; ++i) store_tile(products[i], cosines[i] + k);
  }
}

// The sine comes from the same clamped cosine as the angle, so that their errors near 0 and π cancel.
void turn_to_angles(Size count, Strip& cosines_then_angles, Strip& sines) {
  const Vec one = hn::Set(tag, 1);
  for (Size i = 0; i < strip; ++i) {
    for (Size k = 0; k < count; k += lanes) {
      const Vec cosine = hn::Min(hn::Max(hn::Load(tag, cosines_then_angles[i] + k), hn::Neg(one)), one);
      hn::Store(hn::Acos(tag, hn::Neg(cosine)), tag, cosines_then_angles[i] + k);
      hn::Store(hn::Sqrt(hn::Mul(hn::Sub(one, cosine), hn::Add(one, cosine))), tag, sines[i] + k);
    }
  }
}

// One component of the sums: with kSines the last one, and otherwise that of the directions.
template <bool kMutual, bool kSines>
HWY_INLINE void add_component(const SourceBlock& a, Size first, const SourceBlock& b, Size dim,
                              Size component, const Strip& factors) {
  Vec own[strip], sums[strip];
  RHOFLOW_UNROLL for (Size i = 0; i < strip; ++i) {
    own[i] = hn::Set(tag, a.weights[first + i] * (kSines ? 1 : a.rows[(first + i) * dim + component]));
    sums[i] = hn::Zero(tag);
  }
  const double* values = b.tiles + component * widest;
  double* their_sums = b.sums + component * widest;
  for (Size tile = 0; tile < b.count; tile += widest) {
    RHOFLOW_UNROLL for (Size lane = 0; lane < widest; lane += lanes) {
      Vec theirs = hn::LoadU(tag, b.weights + tile + lane);
      if (!kSines) theirs = hn::Mul(theirs, hn::LoadU(tag, values + tile * dim + lane));
      double* back = their_sums + tile * (dim + 1) + lane;
      Vec returned = kMutual ? hn::LoadU(tag, back) : hn::Zero(tag);
      RHOFLOW_UNROLL for (Size i = 0; i < strip; ++i) {
        const Vec factor = hn::Load(tag, factors[i] + tile + lane);
        sums[i] = hn::MulAdd(factor, theirs, sums[i]);
        if (kMutual) returned = hn::MulAdd(factor, own[i], returned);
      }
      if (kMutual) hn::StoreU(returned, tag, back);
    }
  }
  RHOFLOW_UNROLL for (Size i = 0; i < strip; ++i) a.sums[offset(first + i, component, dim + 1)] +=
      sum_of(sums[i]);
}

template <bool kMutual>
void add_all(SourceBlock a, SourceBlock b, Size dim) {
  HWY_ALIGN Strip angles, sines;
  for (Size first = 0; first < a.count; first += strip) {
    fill_cosines(a.rows + first * dim, b, dim, angles);
    turn_to_angles(b.count, angles, sines);
    for (Size component = 0; component < dim; ++component) {
      add_component<kMutual, false>(a, first, b, dim, component, angles);
    }
    add_component<kMutual, true>(a, first, b, dim, dim, sines);
  }
}

void add_angle_terms(const SourceBlock& a, const SourceBlock& b, Size dim, bool mutual) {
  (mutual ? add_all<true> : add_all<false>)(a, b, dim);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(add_angle_terms);

void add_angle_terms(const SourceBlock& a, const SourceBlock& b, Size dim, bool mutual) {
  HWY_DYNAMIC_DISPATCH(add_angle_terms)(a, b, dim, mutual);
}

}  // namespace rhoflow::simd
#endif
