// A particle's result never depends on the others that share its vectors.
#include "models/two_layer/kinks/straight_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/two_layer/kinks/straight_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "models/two_layer/kinks/straight_move-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

HWY_INLINE std::uint64_t word_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Each stage of a move is a long chain of dependent operations, so several vectors are interleaved to hide
// its latency. More would spill registers.
constexpr Size groups = 4, batch = groups * lanes;

// The numbers of a batch of particles, with a particle in each column.
template <Size kDim>
struct Columns {
  HWY_ALIGN double inner[kDim][batch], force[kDim][batch], outer[batch], excess[batch], contacts[batch];
  HWY_ALIGN double normals[kDim - 1][kDim][batch], jumps[kDim - 1][batch];
  Size sliding;  ///< The most contacts of any particle here that has fewer than kDim.

  HWY_INLINE void list_contacts(const StraightStep& step, const std::uint8_t* on, Size bytes, Size column) {
    Size count = 0;
    for (Size first = 0; first < bytes; first += 8) {
      for (std::uint64_t bits = word_at(on + first); bits != 0; bits &= bits - 1) {
        const Size plane = 8 * first + std::countr_zero(bits), place = std::min(count++, kDim - 2);
        const double* normal = step.normals.rows + plane * step.normals.width;
        RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) normals[place][k][column] = normal[k];
        jumps[place][column] = step.jumps[plane];
      }
    }
    contacts[column] = static_cast<double>(count);
    sliding = std::max(sliding, count < kDim ? count : 0);
  }
};

template <Size kDim>
HWY_INLINE Point<kDim> point_at(const double (&columns)[kDim][batch], Size group) {
  Point<kDim> point;
  RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) point.at[k] = hn::Load(tag, columns[k] + group * lanes);
  return point;
}

// Returns a bit for each particle that has moved.
template <Size kDim>
HWY_INLINE std::uint64_t move_batch(const StraightStep& step, Columns<kDim>& columns) {
  StraightMove<kDim> moves[groups];
  for (Size g = 0; g < groups; ++g) {
    moves[g].inner = point_at(columns.inner, g);
    moves[g].outer = hn::Load(tag, columns.outer + g * lanes);
    moves[g].excess = hn::Load(tag, columns.excess + g * lanes);
    Point<kDim> force = point_at(columns.force, g);
    RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) force.at[k] =
        hn::Add(force.at[k], splat(step.under_all[k]));
    moves[g].start(force, hn::Load(tag, columns.contacts + g * lanes));
  }
  const Size sliding = std::min(columns.sliding, kDim - 1);
  for (Size c = 0; c < sliding; ++c) {
    for (Size g = 0; g < groups; ++g)
      moves[g].slide_on(c, point_at(columns.normals[c], g), hn::Load(tag, columns.jumps[c] + g * lanes));
  }
  for (StraightMove<kDim>& move : moves) move.settle(sliding, step.noise);
  std::uint64_t moved = 0;
  for (Size g = 0; g < groups; ++g) {
    StraightMove<kDim>& move = moves[g];
    move.advance(sliding, step.time, step.fade);
    RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k)
        hn::Store(move.inner.at[k], tag, columns.inner[k] + g * lanes);
    hn::Store(move.outer, tag, columns.outer + g * lanes);
    hn::Store(move.excess, tag, columns.excess + g * lanes);
    moved |= std::uint64_t{bits_of(move.is_plain)} << (g * lanes);
  }
  return moved;
}

template <Size kDim>
void move_in_dimension(StraightStep step, ParticleArrays<const double> from, const std::uint8_t* sides,
                       Size count, ParticleArrays<double> to, std::uint8_t* is_moved) {
  const Size bytes = side_bytes(step.normals.count);
  Columns<kDim> columns{};
  for (Size first = 0; first < count; first += batch) {
    const Size used = std::min(batch, count - first);
    columns.sliding = 0;
    for (Size column = 0, j = first; column < used; ++column, ++j) {
      RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) {
        columns.inner[k][column] = from.inner[j * kDim + k];
        columns.force[k][column] = to.inner[j * kDim + k];
      }
      columns.outer[column] = from.outer[j];
      columns.excess[column] = from.excess[j];
      columns.list_contacts(step, sides + (2 * j + 1) * bytes, bytes, column);
    }
    const std::uint64_t moved = move_batch(step, columns);
    for (Size column = 0, j = first; column < used; ++column, ++j) {
      RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) to.inner[j * kDim + k] = columns.inner[k][column];
      to.outer[j] = columns.outer[column];
      to.excess[j] = columns.excess[column];
      is_moved[j] = (moved >> column) & 1U;
    }
  }
}

constexpr hn::RebindToUnsigned<Tag> word_tag;

// Takes the particles a tile at a time, with one in each lane.
template <Size kDim>
class HeightAdder {
 public:
  HWY_INLINE HeightAdder(const HeightSums& sums, const Placed& particles)
      : sums_(sums), particles_(particles) {
    std::fill_n(above_, sums.planes, splat(0));
    if (sums.below != nullptr) std::fill_n(below_, sums.planes, splat(0));
  }

  HWY_INLINE void add_tile(const Size* listed, Size count, const std::uint8_t* expected,
                           std::uint8_t* is_moved) {
    HWY_ALIGN double columns[kDim][widest], weights[widest] = {};
    RHOFLOW_UNROLL for (Size lane = 0; lane < widest; ++lane) {
      const double* inner = particles_.inner + listed[std::min(lane, count - 1)] * kDim;
      RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) columns[k][lane] = inner[k];
    }
    const Size bytes = side_bytes(sums_.planes);
    std::uint64_t changes[widest] = {};
    for (Size first = 0; first < sums_.planes; first += 64) {
      HWY_ALIGN std::uint64_t words[2][widest];
      measure(columns, first, std::min(first + 64, sums_.planes), words);
      for (Size lane = 0; lane < count; ++lane) {
        RHOFLOW_UNROLL for (Size half = 0; half < 2; ++half) {
          const Size place = (2 * listed[lane] + half) * bytes + first / 8;
          std::memcpy(particles_.sides + place, &words[half][lane], 8);
          if (expected != nullptr) changes[lane] |= words[half][lane] ^ word_at(expected + place);
        }
      }
    }
    for (Size lane = 0; lane < count; ++lane) {
      const Size j = listed[lane];
      if (changes[lane] != 0) is_moved[j] = 0;
      if (expected == nullptr || is_moved[j] != 0) weights[lane] = particles_.mass[j] * particles_.outer[j];
    }
    accumulate<true>(weights, above_);
    if (sums_.below != nullptr) accumulate<false>(weights, below_);
  }

  HWY_INLINE void finish() const {
    for (Size i = 0; i < sums_.planes; ++i) sums_.above[i] += sum_of(above_[i]);
    for (Size i = 0; i < sums_.planes && sums_.below != nullptr; ++i) sums_.below[i] += sum_of(below_[i]);
  }

 private:
  // Each plane shifts its bit into the lanes' words, so the last comes first.
  HWY_INLINE void measure(const double (&columns)[kDim][widest], Size first, Size end,
                          std::uint64_t (&words)[2][widest]) {
    Point<kDim> inner[tile_vectors];
    Tile upper, lower;
    hn::Vec<decltype(word_tag)> above[tile_vectors], reached[tile_vectors];
    RHOFLOW_UNROLL for (Size v = 0; v < tile_vectors; ++v) {
      RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) inner[v].at[k] = hn::Load(tag, columns[k] + v * lanes);
      upper[v] = hn::Mul(splat(sums_.gap), hn::Sqrt(inner[v].dot(inner[v])));
      lower[v] = hn::Neg(upper[v]);
      above[v] = reached[v] = hn::Zero(word_tag);
    }
    const auto shift_in = [](auto word, hn::Mask<Tag> bit) HWY_ATTR {
      return hn::Sub(hn::Add(word, word), hn::BitCast(word_tag, hn::VecFromMask(tag, bit)));
    };
    constexpr Size width = padded(kDim);
    const double* const normals = sums_.normals.rows;
    for (Size i = end - 1; i >= first; --i) {
      Point<kDim> normal;
      RHOFLOW_UNROLL for (Size k = 0; k < kDim; ++k) normal.at[k] = splat(normals[i * width + k]);
      RHOFLOW_UNROLL for (Size v = 0; v < tile_vectors; ++v) {
        const Vec height = heights_[i][v] = inner[v].dot(normal);
        above[v] = shift_in(above[v], hn::Gt(height, upper[v]));
        reached[v] = shift_in(reached[v], hn::Gt(height, lower[v]));
      }
    }
    RHOFLOW_UNROLL for (Size v = 0; v < tile_vectors; ++v) {
      hn::Store(above[v], word_tag, words[0] + v * lanes);
      hn::Store(hn::Xor(above[v], reached[v]), word_tag, words[1] + v * lanes);
    }
  }

  template <bool kAbove>
  HWY_INLINE void accumulate(const double* weights, Vec* sums) const {
    Tile factors;
    load_tile(weights, factors);
    for (Size i = 0, planes = sums_.planes; i < planes; ++i) {
      Vec sum = sums[i];
      RHOFLOW_UNROLL for (Size v = 0; v < tile_vectors; ++v) sum = hn::MulAdd(
          kAbove ? hn::Max(splat(0), heights_[i][v]) : hn::Min(splat(0), heights_[i][v]), factors[v], sum);
      sums[i] = sum;
    }
  }

  HeightSums sums_;
  Placed particles_;
  Tile heights_[most_straight_planes];
  Vec above_[most_straight_planes], below_[most_straight_planes];
};

template <Size kDim>
void add_in_dimension(const HeightSums& sums, const Placed& particles, const std::uint8_t* expected,
                      std::uint8_t* is_moved, const Walk* walk) {
  HeightAdder<kDim> adder(sums, particles);
  Size listed[most_placed];
  const auto add_those = [&](std::uint8_t state, const std::uint8_t* sides) HWY_ATTR {
    Size count = 0;
    for (Size j = 0; j < particles.count; ++j) {
      listed[count] = j;
      count += walk == nullptr || is_moved[j] == state ? 1 : 0;
    }
    if (walk != nullptr && state == 0) (*walk)(listed, count);
    for (Size first = 0; first < count; first += widest)
      adder.add_tile(listed + first, std::min(widest, count - first), sides, is_moved);
  };
  if (walk != nullptr) add_those(1, expected);
  add_those(0, nullptr);
  adder.finish();
}

void move_straight(const StraightStep& step, const ParticleArrays<const double>& from,
                   const std::uint8_t* sides, Size count, const ParticleArrays<double>& to,
                   std::uint8_t* is_moved) {
  with_constant<most_straight_dimension, 2>(step.normals.dim, [&](auto dim) HWY_ATTR {
    move_in_dimension<dim()>(step, from, sides, count, to, is_moved);
  });
}

void add_heights(const HeightSums& sums, const Placed& particles, const std::uint8_t* expected,
                 std::uint8_t* is_moved, const Walk* walk) {
  with_constant<most_straight_dimension, 2>(sums.normals.dim, [&](auto dim) HWY_ATTR {
    add_in_dimension<dim()>(sums, particles, expected, is_moved, walk);
  });
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(move_straight);
HWY_EXPORT(add_heights);

void move_straight(const StraightStep& step, const ParticleArrays<const double>& from,
                   const std::uint8_t* sides, Size count, const ParticleArrays<double>& to,
                   std::uint8_t* is_moved) {
  HWY_DYNAMIC_DISPATCH(move_straight)(step, from, sides, count, to, is_moved);
}

void add_heights(const HeightSums& sums, const Placed& particles) {
  HWY_DYNAMIC_DISPATCH(add_heights)(sums, particles, nullptr, nullptr, nullptr);
}

void add_heights(const HeightSums& sums, const Placed& particles, const std::uint8_t* expected,
                 std::uint8_t* is_moved, const Walk& walk) {
  HWY_DYNAMIC_DISPATCH(add_heights)(sums, particles, expected, is_moved, &walk);
}

}  // namespace rhoflow::simd
#endif
