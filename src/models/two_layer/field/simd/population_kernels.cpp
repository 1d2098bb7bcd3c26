#include "models/two_layer/field/simd/population_kernels.hpp"

#include <cmath>
#include <iterator>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/two_layer/field/simd/population_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "support/simd/tile-inl.hpp"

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
    Tile products[1][strip];
    multiply_tiles(b.tiles + k * dim, rows, dim, dim, products);
    RHOFLOW_UNROLL for (Size i = 0; i < strip; ++i) store_tile(products[0][i], cosines[i] + k);
  }
}

// (asin t − t)/t³ as a polynomial in t², highest power first: its Chebyshev interpolant for |t| ≤ sin(π/8),
// which leaves 1e-17 in asin t.
constexpr double arcsine_terms[] = {0.016467470525355094, 0.006925299097334116, 0.012070112265966172,
                                    0.0139089858872261,   0.017356444100706213, 0.022372012607820138,
                                    0.030381947777332136, 0.04464285710448711,  0.07500000000017083,
                                    0.16666666666666655};

// Computes π − φ and sin φ from cos φ with one square root. The angle is reduced to the first octant and
// rotated by π/8, so that a short arcsine series suffices. The sine comes from the same clamped cosine as the
// angle, so that their errors near 0 and π cancel. Two short loops let the processor overlap more vectors
// than one long one.
void turn_to_angles(Size count, double* cosines_then_angles, double* sines) {
  constexpr double pi = std::numbers::pi;
  const Vec one = hn::Set(tag, 1);
  const Vec turn_cosine = hn::Set(tag, std::cos(pi / 8)), turn_sine = hn::Set(tag, std::sin(pi / 8));
  HWY_ALIGN double turned[largest_source_block];
  for (Size k = 0; k < count; k += lanes) {
    const Vec cosine = hn::Min(hn::Abs(hn::Load(tag, cosines_then_angles + k)), one);
    const Vec sine = hn::Sqrt(hn::Mul(hn::Sub(one, cosine), hn::Add(one, cosine)));
    hn::Store(sine, tag, sines + k);
    hn::Store(hn::MulSub(hn::Max(cosine, sine), turn_sine, hn::Mul(hn::Min(cosine, sine), turn_cosine)), tag,
              turned + k);
  }
  for (Size k = 0; k < count; k += lanes) {
    const Vec small = hn::Load(tag, turned + k), square = hn::Mul(small, small),
              fourth = hn::Mul(square, square);
    Vec odd = hn::Set(tag, arcsine_terms[0]), even = hn::Set(tag, arcsine_terms[1]);
    RHOFLOW_UNROLL for (Size term = 2; term < std::ssize(arcsine_terms); term += 2) {
      odd = hn::MulAdd(odd, fourth, hn::Set(tag, arcsine_terms[term]));
      even = hn::MulAdd(even, fourth, hn::Set(tag, arcsine_terms[term + 1]));
    }
    const Vec from_diagonal = hn::MulAdd(hn::Mul(small, square), hn::MulAdd(odd, square, even),
                                         hn::Add(small, hn::Set(tag, pi / 8)));
    const Vec cosine = hn::Load(tag, cosines_then_angles + k);
    const Vec octant = hn::Sub(hn::Abs(cosine), hn::Load(tag, sines + k));
    const Vec from_upright = hn::Add(hn::Set(tag, pi / 4), hn::CopySign(from_diagonal, octant));
    hn::Store(hn::Add(hn::Set(tag, pi / 2), hn::CopySign(from_upright, cosine)), tag,
              cosines_then_angles + k);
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
    for (Size i = 0; i < strip; ++i) turn_to_angles(b.count, angles[i], sines[i]);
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
