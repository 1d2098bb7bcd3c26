// The formulas of a straight move, for whatever `Vec` holds. Highway includes this once for each instruction
// set, hence the odd guard.
#if defined(RHOFLOW_STRAIGHT_MOVE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RHOFLOW_STRAIGHT_MOVE_INL
#undef RHOFLOW_STRAIGHT_MOVE_INL
#else
#define RHOFLOW_STRAIGHT_MOVE_INL
#endif

#include "support/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

template <Size kDim>
struct Point {
  Vec at[kDim];

  HWY_INLINE Vec dot(const Point& other) const {
    Vec sum = hn::Mul(at[0], other.at[0]);
    RHOFLOW_UNROLL for (Size k = 1; k < kDim; ++k) sum = hn::MulAdd(at[k], other.at[k], sum);
    return sum;
  }
  HWY_INLINE void add(Vec factor, const Point& other) {
    RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) at[k] = hn::MulAdd(factor, other.at[k], at[k]);
  }
  HWY_INLINE void scale(Vec factor) {
    RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) at[k] = hn::Mul(at[k], factor);
  }
};

/// Σ_k square^k / (2k + first)!, which is sinh(x)/x for first = 1, and (cosh x − 1)/x² for 2.
template <int kFirst>
HWY_INLINE Vec hyperbolic_series(Vec square) {
  constexpr int last = kFirst + 14;
  double factorial = 1;
  RHOFLOW_UNROLL for (int k = 2; k <= last; ++k) factorial *= k;
  Vec sum = splat(1 / factorial);
  RHOFLOW_UNROLL for (int top = last; top > kFirst; top -= 2) {
    factorial /= top * (top - 1);
    sum = hn::MulAdd(square, sum, splat(1 / factorial));
  }
  return sum;
}

/// A particle in each lane, which goes on sliding on the planes that it is on. Whether it meets another is
/// the caller's to check. The stages are separate so that a caller can interleave several moves.
template <Size kDim>
class StraightMove {
 public:
  Point<kDim> inner;
  Vec outer, excess;
  hn::Mask<Tag> is_plain;  ///< False in the lanes where these formulas fail, and a Walker is needed.

  /// Call after setting `inner`, `outer` and `excess`. `force` is that on a particle with θ > 0 that is just
  /// below each plane that it lies on.
  HWY_INLINE void start(const Point<kDim>& force, Vec contacts) {
    force_ = force;
    contacts_ = contacts;
    sign_ = hn::CopySign(splat(1), outer);
    square_ = inner.dot(inner);
    const Vec outer_square = hn::Mul(outer, outer);
    is_plain = hn::And(hn::And(hn::Gt(hn::Min(square_, outer_square), splat(least_square)),
                               hn::Lt(hn::Max(square_, outer_square), splat(1 / least_square))),
                       hn::Lt(contacts, splat(kDim)));
  }

  /// Takes from the force its part along contact `c`, by Gram–Schmidt. `jump` is the plane's pull above, less
  /// that below. A lane with fewer contacts may give any finite numbers.
  HWY_INLINE void slide_on(Size c, Point<kDim> axis, Vec jump) {
    for (Size b = 0; b < c; ++b) {
      overlaps_[b][c] = hn::Mul(axis.dot(axes_[b]), inverse_pivots_[b]);
      axis.add(hn::Neg(overlaps_[b][c]), axes_[b]);
    }
    const Vec pivot = axis.dot(axis);
    const auto is_used = hn::Gt(contacts_, splat(static_cast<double>(c)));
    is_plain = hn::AndNot(hn::And(is_used, hn::Le(pivot, splat(least_pivot))), is_plain);
    inverse_pivots_[c] = hn::IfThenElseZero(is_used, hn::Div(splat(1), pivot));
    pulls_[c] = hn::Neg(hn::Mul(force_.dot(axis), inverse_pivots_[c]));
    force_.add(pulls_[c], axis);
    axes_[c] = axis;
    jumps_[c] = jump;
  }

  /// After `count` calls of slide_on(). What is left is Filippov's force, if the pulls that it implies lie
  /// between those of the planes' sides. A force under `noise` may be rounding.
  HWY_INLINE void settle(Size count, double noise) {
    for (Size c = count - 1; c >= 0; --c) {
      for (Size b = c + 1; b < count; ++b) pulls_[c] = hn::NegMulAdd(overlaps_[c][b], pulls_[b], pulls_[c]);
      const Vec margin =
          hn::Min(hn::Mul(sign_, hn::Sub(pulls_[c], jumps_[c])), hn::Neg(hn::Mul(sign_, pulls_[c])));
      is_plain = hn::And(
          is_plain, hn::Or(hn::Gt(margin, splat(noise)), hn::Le(contacts_, splat(static_cast<double>(c)))));
    }
    force_.scale(sign_);

    // On d − 1 planes the tangential force is pure rounding error, and is removed. Elsewhere a force within
    // `noise` is left to the Walker.
    const Vec along = force_.dot(inner), radial = hn::Div(along, square_);
    Point<kDim> across = force_;
    across.add(hn::Neg(radial), inner);
    const auto is_cornered = hn::Eq(contacts_, splat(kDim - 1));
    force_.add(hn::IfThenElseZero(is_cornered, splat(-1)), across);
    const auto turns = hn::Or(is_cornered, hn::Gt(across.dot(across), splat(noise * noise)));
    const auto grows = hn::Gt(hn::Mul(radial, along), splat(noise * noise));
    is_plain = hn::And(is_plain, hn::And(turns, grows));
  }

  /// With the force v and x = |v| t: Θ gains v ((Θ·v) t² (cosh x − 1)/x² + |θ| t sinh(x)/x), and |θ| gains
  /// |θ| (cosh x − 1) + (Θ·v) t sinh(x)/x. Weight decay multiplies everything by `fade`.
  HWY_INLINE void advance(Size count, double time, double fade) {
    Point<kDim> push = force_, moved = inner;
    push.scale(splat(time));
    const Vec arc_square = push.dot(push), along = push.dot(inner), before = hn::Abs(outer);
    const Vec odd = hyperbolic_series<1>(arc_square), even = hyperbolic_series<2>(arc_square);
    moved.add(hn::MulAdd(along, even, hn::Mul(before, odd)), push);
    for (Size c = 0; c < count; ++c)
      moved.add(hn::Neg(hn::Mul(moved.dot(axes_[c]), inverse_pivots_[c])), axes_[c]);
    const Vec after = hn::Add(before, hn::MulAdd(hn::Mul(before, arc_square), even, hn::Mul(along, odd)));
    const auto stays_clear = hn::And(hn::Gt(after, hn::Mul(before, splat(least_kept))),
                                     hn::Gt(moved.dot(inner), hn::Mul(square_, splat(least_kept))));
    is_plain = hn::And(hn::And(is_plain, stays_clear), hn::Lt(arc_square, splat(longest_arc * longest_arc)));

    // The smaller length is kept, and the balance law gives the larger.
    const Vec square = moved.dot(moved), excess_square = hn::Mul(excess, excess);
    const auto is_inner_larger = hn::Lt(excess, splat(0));
    const Vec root =
        hn::Sqrt(hn::IfThenElse(is_inner_larger, hn::Div(hn::MulAdd(after, after, excess_square), square),
                                hn::Add(square, excess_square)));
    moved.scale(hn::Mul(hn::IfThenElse(is_inner_larger, root, splat(1)), splat(fade)));
    inner = moved;
    outer = hn::Mul(hn::Mul(sign_, hn::IfThenElse(is_inner_larger, after, root)), splat(fade));
    excess = hn::Mul(excess, splat(fade));
  }

  /// After settle(): the force v, and the gate of contact `c`, in [0, 1].
  HWY_INLINE const Point<kDim>& force() const { return force_; }
  HWY_INLINE Vec openness(Size c) const { return hn::Div(pulls_[c], jumps_[c]); }

 private:
  /// The largest |v| t for which hyperbolic_series() is exact to rounding. A larger one needs more terms.
  static constexpr double longest_arc = 0.5;
  /// The squared sine between a sliding plane and the others, under which the gates lose too many digits.
  static constexpr double least_pivot = 1e-4;
  /// A particle that keeps less than this share of a length may have passed through 0.
  static constexpr double least_kept = 0.25;
  /// Between this and its inverse, nothing here overflows or underflows.
  static constexpr double least_square = 1e-120;

  Point<kDim> force_, axes_[kDim - 1];
  Vec contacts_, sign_, square_;
  Vec inverse_pivots_[kDim - 1], pulls_[kDim - 1], jumps_[kDim - 1], overlaps_[kDim - 1][kDim - 1];
};

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
