#include "panels/sampled_kernels.hpp"

#include <algorithm>
#include <type_traits>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "panels/sampled_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

#include "support/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {

// The numbers themselves; or a rounded copy, which lasts until this thread's next call.
template <class Real>
const Real* in_precision(const double* numbers, Size count) {
  if constexpr (std::is_same_v<Real, double>) {
    return numbers;
  } else {
    thread_local std::vector<Real> copy;
    if (std::ssize(copy) < count) copy.resize(count);
    convert(numbers, count, copy.data());
    return copy.data();
  }
}

// Adds one particle's output on a tile, and returns its gates.
template <class Real>
HWY_INLINE unsigned add_gated(const TileOf<Real>& heights, Real weight, TileOf<Real>& function) {
  RHOFLOW_VECTORS_OF(Real);
  unsigned gates = 0;
  RHOFLOW_UNROLL for (Size v = 0; v < tile_vectors; ++v) {
    const auto open = hn::Gt(heights[v], hn::Zero(tag));
    function[v] = hn::MulAdd(hn::IfThenElseZero(open, heights[v]), hn::Set(tag, weight), function[v]);
    gates |= bits_of<Real>(open) << (v * lanes);
  }
  return gates;
}

// The tiles and particles whose products fill the registers.
constexpr Size band_tiles = lanes == 8 ? 4 : 1;
constexpr Size band_particles = lanes >= 4 ? 6 : lanes;
// Of the particles that pass each band in turn: a share of the L2 cache.
constexpr Size cached_numbers = Size{1} << 14;

constexpr Size most_cached = 768;

// Particles in the precision of the rows.
template <class Real>
struct Group {
  const Real *inner, *weights;
  std::uint8_t* gates;
  Size count, dim;
  const double* margins = nullptr;
  std::uint8_t* marks = nullptr;
};

template <Size kTiles, Size kCount>
HWY_INLINE void mark_near(const Tile (&heights)[kTiles][kCount], const double* margins, std::uint8_t* marks) {
  RHOFLOW_UNROLL for (Size j = 0; j < kCount; ++j) {
    Vec least = hn::Zero(tag);
    RHOFLOW_UNROLL for (Size k = 0; k < kTiles * tile_vectors; ++k) {
      least = hn::Min(least, hn::Sub(hn::Abs(heights[k / tile_vectors][j][k % tile_vectors]),
                                     hn::LoadU(tag, margins + k * lanes)));
    }
    if (!hn::AllFalse(tag, hn::Lt(least, hn::Zero(tag)))) marks[j] = 1;
  }
}

// `group` comes by value, or each store of a gate byte would force its reloading.
template <Size kTiles, bool kGates, class Real>
void add_band(Group<Real> group, const Real* band, Real* function) {
  constexpr Size tile_rows = widest_of<Real>;
  Size first = 0;
  const auto add = [&](auto count) HWY_ATTR {
    constexpr Size size = decltype(count)::value;
    for (; first + size <= group.count; first += size) {
      TileOf<Real> heights[kTiles][size], sums[kTiles];
      multiply_tiles(band, group.inner + first * group.dim, group.dim, group.dim, heights);
      if constexpr (kGates && std::is_same_v<Real, double>) {
        if (group.margins != nullptr) mark_near(heights, group.margins, group.marks + first);
      }
      RHOFLOW_UNROLL for (Size t = 0; t < kTiles; ++t) load_tile(function + t * tile_rows, sums[t]);
      RHOFLOW_UNROLL for (Size j = 0; j < size; ++j) {
        RHOFLOW_UNROLL for (Size t = 0; t < kTiles; ++t) {
          const unsigned gates = add_gated(heights[t][j], group.weights[first + j], sums[t]);
          if constexpr (kGates)
            hwy::CopyBytes<tile_rows / 8>(&gates, group.gates + (first + j) * gate_bytes + t * tile_rows / 8);
        }
      }
      RHOFLOW_UNROLL for (Size t = 0; t < kTiles; ++t) store_tile(sums[t], function + t * tile_rows);
    }
  };
  add(std::integral_constant<Size, band_particles>());
  add(std::integral_constant<Size, 2>());
  add(std::integral_constant<Size, 1>());
}

template <bool kGates, class Real>
void add_bands(const ParticleBlock& block, const Real* tiles, Size rows, double* function) {
  constexpr Size tile_rows = widest_of<Real>;
  const Size count = padded<Real>(rows) / tile_rows;
  const Size cached =
      std::min(most_cached, (cached_numbers / block.dim / band_particles + 1) * band_particles);
  Real weights[most_cached];
  for (Size first = 0; first < block.count; first += cached) {
    Group<Real> group{nullptr, weights, nullptr, std::min(cached, block.count - first), block.dim};
    group.inner = in_precision<Real>(block.inner + first * block.dim, group.count * block.dim);
    for (Size j = 0; j < group.count; ++j)
      weights[j] = static_cast<Real>(block.mass[first + j] * block.outer[first + j]);
    HWY_ALIGN Real sums[panel_rows];
    std::fill_n(sums, count * tile_rows, Real{0});
    for (Size index = 0; index < count; index += band_tiles) {
      if (kGates) group.gates = block.gates + first * gate_bytes + index * tile_rows / 8;
      if (block.margins != nullptr) {
        group.margins = block.margins + index * tile_rows;
        group.marks = block.marks + first;
      }
      with_constant<band_tiles>(count - index, [&](auto band) HWY_ATTR {
        add_band<band(), kGates>(group, tiles + index * tile_rows * block.dim, sums + index * tile_rows);
      });
    }
    for (Size i = 0; i < rows; ++i) function[i] += sums[i];
  }
}

void add_outputs(const ParticleBlock& block, const double* tiles, Size rows, double* function) {
  (block.gates != nullptr ? add_bands<true, double> : add_bands<false, double>)(block, tiles, rows, function);
}

void add_single_outputs(const ParticleBlock& block, const float* tiles, Size rows, double* function) {
  (block.gates != nullptr ? add_bands<true, float> : add_bands<false, float>)(block, tiles, rows, function);
}

void add_outputs_of_heights(ParticleBlock block, const double* heights, Size rows, double* function) {
  for (Size j = 0; j < block.count; ++j) {
    for (Size index = 0; index * widest < rows; ++index) {
      Tile own, sum;
      load_tile(heights + j * padded(rows) + index * widest, own);
      load_tile(function + index * widest, sum);
      const auto byte = static_cast<std::uint8_t>(add_gated(own, block.mass[j] * block.outer[j], sum));
      if (block.gates != nullptr) block.gates[j * gate_bytes + index] = byte;
      store_tile(sum, function + index * widest);
    }
  }
}

template <class Real>
void add_weighted_in(const double* mass, const double* outer, const Real* values, Size count, Size width,
                     Real* function) {
  RHOFLOW_VECTORS_OF(Real);
  const auto add = [&](Size j, auto group) HWY_ATTR {
    constexpr Size size = decltype(group)::value;
    Vec weights[size];
    RHOFLOW_UNROLL for (Size k = 0; k < size; ++k) weights[k] = splat<Vec>(mass[j + k] * outer[j + k]);
    for (Size i = 0; i < width; i += lanes) {
      Vec sum = hn::LoadU(tag, function + i);
      RHOFLOW_UNROLL for (Size k = 0; k < size; ++k) sum =
          hn::MulAdd(weights[k], hn::LoadU(tag, values + (j + k) * width + i), sum);
      hn::StoreU(sum, tag, function + i);
    }
  };
  Size j = 0;
  for (; j + 6 <= count; j += 6) add(j, std::integral_constant<Size, 6>());
  for (; j < count; ++j) add(j, std::integral_constant<Size, 1>());
}

constexpr auto& add_weighted = add_weighted_in<double>;
constexpr auto& add_weighted_singles = add_weighted_in<float>;

// A row's last vector overlaps the one before it, and is read before that is written.
template <Size kLanes = lanes>
void scale_rows(ParticleBlock block, double inner_rate, double inner_decay, double* gradients,
                double* potentials) {
  if constexpr (kLanes > 1) {
    if (block.dim < kLanes)
      return scale_rows<kLanes / 2>(block, inner_rate, inner_decay, gradients, potentials);
  }
  const hn::CappedTag<double, kLanes> part;
  const Size last = block.dim - kLanes;
  const auto is_repeated = hn::FirstN(part, (kLanes - block.dim % kLanes) % kLanes);
  const auto decay = hn::Set(part, inner_decay);
  for (Size j = 0; j < block.count; ++j) {
    const double* inner = block.inner + j * block.dim;
    double* gradient = gradients + j * block.dim;
    const auto gain = hn::Set(part, inner_rate * block.outer[j]);
    const auto last_inner = hn::LoadU(part, inner + last), last_gradient = hn::LoadU(part, gradient + last);
    auto sum = hn::IfThenZeroElse(is_repeated, hn::Mul(last_inner, last_gradient));
    for (Size k = 0; k < last; k += kLanes) {
      const auto own = hn::LoadU(part, inner + k), pull = hn::LoadU(part, gradient + k);
      sum = hn::MulAdd(own, pull, sum);
      hn::StoreU(hn::MulSub(gain, pull, hn::Mul(decay, own)), part, gradient + k);
    }
    hn::StoreU(hn::MulSub(gain, last_gradient, hn::Mul(decay, last_inner)), part, gradient + last);
    if (potentials != nullptr) potentials[j] = hn::GetLane(hn::SumOfLanes(part, sum));
  }
}

void scale_gradients(const ParticleBlock& block, double inner_rate, double inner_decay, double* gradients,
                     double* potentials) {
  scale_rows(block, inner_rate, inner_decay, gradients, potentials);
}

// Gates are 0 or 1, so four rows have only 16 possible weighted sums. With those in a table, a particle
// pays one addition for four rows where a matrix product pays four multiplications.
constexpr Size table_rows = 4;
constexpr Size table_entries = 16;
constexpr Size tables_at_once = 8;  // 32 rows: one word of gates, and tables that fit the L1 cache
constexpr Size particles_at_once = 208;
constexpr Size chunk_vectors = lanes == 8 ? 2 : 4;

template <class Real>
struct RowChunk {
  const Real* rows;  // From the chunk's first column.
  const double* weights;
  Size count, dim, width;
};

template <Size kVectors, class Real>
HWY_INLINE void fill_table(const RowChunk<Real>& chunk, Size first_row, Real* table) {
  RHOFLOW_VECTORS_OF(Real);
  constexpr Size span = kVectors * lanes;
  RHOFLOW_UNROLL for (Size v = 0; v < kVectors; ++v) hn::Store(hn::Zero(tag), tag, table + v * lanes);
  RHOFLOW_UNROLL for (Size bit = 0; bit < table_rows; ++bit) {
    const Size row = std::min(first_row + bit, chunk.count - 1);
    const Vec weight = splat<Vec>(first_row + bit < chunk.count ? chunk.weights[row] : 0);
    const Real* source = chunk.rows + row * chunk.dim;
    // Lanes past the chunk's width are never used, but must not be read from past the last row.
    HWY_ALIGN Real tail[span];
    if ((chunk.count - 1 - row) * chunk.dim + chunk.width < span) {
      for (Size k = 0; k < span; ++k) tail[k] = k < chunk.width ? source[k] : 0;
      source = tail;
    }
    RHOFLOW_UNROLL for (Size v = 0; v < kVectors; ++v) {
      const Vec term = hn::Mul(weight, hn::LoadU(tag, source + v * lanes));
      RHOFLOW_UNROLL for (Size entry = 0; entry < (Size{1} << bit); ++entry) {
        Real* without = table + entry * span + v * lanes;
        hn::Store(hn::Add(hn::Load(tag, without), term), tag, without + (span << bit));
      }
    }
  }
}

template <Size kVectors, class Real>
HWY_NOINLINE void sum_chunk(const RowChunk<Real>& chunk, Gates gates, bool accumulate, double* out) {
  RHOFLOW_VECTORS_OF(Real);
  const Size particles = gates.particles;
  constexpr Size span = kVectors * lanes;
  HWY_ALIGN Real tables[tables_at_once][table_entries * span];
  HWY_ALIGN Real sums[particles_at_once][span];
  for (Size first_row = 0; first_row < chunk.count; first_row += tables_at_once * table_rows) {
    for (Size t = 0; t < tables_at_once; ++t)
      fill_table<kVectors>(chunk, first_row + t * table_rows, tables[t]);
    for (Size j = 0; j < particles; ++j) {
      const std::uint8_t* bytes = gates.bytes + j * gates.stride + first_row / 8;
      // Long rows lie too far apart for the processor to foresee.
      if (first_row == 0 && chunk.dim > span) {
        RHOFLOW_UNROLL for (Size k = 0; k < span; k += widest)
            hwy::Prefetch(out + j * chunk.dim + std::min(k + widest, chunk.width) - 1);
      }
      Vec sum[kVectors];
      RHOFLOW_UNROLL for (Size v = 0; v < kVectors; ++v) {
        sum[v] = first_row == 0 ? hn::Zero(tag) : hn::Load(tag, sums[j] + v * lanes);
      }
      RHOFLOW_UNROLL for (Size t = 0; t < tables_at_once; t += 2) {
        const Real* low = tables[t] + (bytes[t / 2] & 15) * span;
        const Real* high = tables[t + 1] + (bytes[t / 2] >> 4) * span;
        RHOFLOW_UNROLL for (Size v = 0; v < kVectors; ++v) {
          sum[v] = hn::Add(sum[v], hn::Add(hn::Load(tag, low + v * lanes), hn::Load(tag, high + v * lanes)));
        }
      }
      RHOFLOW_UNROLL for (Size v = 0; v < kVectors; ++v) hn::Store(sum[v], tag, sums[j] + v * lanes);
    }
  }
  using Wide = TagOf<double>;
  for (Size j = 0; j < particles; ++j, out += chunk.dim) {
    RHOFLOW_UNROLL for (Size k = 0; k < span; k += lanes_of<double>) {
      if (k + lanes_of<double> <= chunk.width) {
        const auto before = accumulate ? hn::LoadU(Wide(), out + k) : hn::Zero(Wide());
        hn::StoreU(hn::Add(before, load_as(Wide(), sums[j] + k)), Wide(), out + k);
        continue;
      }
      RHOFLOW_UNROLL for (Size i = k; i < k + lanes_of<double> - 1; ++i) {
        if (i < chunk.width) out[i] = (accumulate ? out[i] : 0) + sums[j][i];
      }
      break;
    }
  }
}

template <class Real>
void sum_gated_rows_in(const Gates& gates, const WeightedRows& rows, bool accumulate, double* sums) {
  constexpr Size lanes = lanes_of<Real>;
  const Real* numbers = in_precision<Real>(rows.rows, rows.count * rows.dim);
  // Each group fills the tables anew, so they are few, and of one size.
  const Size groups = (gates.particles + particles_at_once - 1) / particles_at_once;
  for (Size group = 0; group < groups; ++group) {
    const Size first = group * gates.particles / groups;
    const Gates part{gates.bytes + first * gates.stride, gates.stride,
                     (group + 1) * gates.particles / groups - first};
    for (Size column = 0; column < rows.dim; column += chunk_vectors * lanes) {
      const Size width = std::min(chunk_vectors * lanes, rows.dim - column);
      with_constant<chunk_vectors>((width - 1) / lanes + 1, [&](auto vectors) HWY_ATTR {
        sum_chunk<vectors(), Real>({numbers + column, rows.weights, rows.count, rows.dim, width}, part,
                                   accumulate, sums + first * rows.dim + column);
      });
    }
  }
}

// Rows that fit one vector of doubles gain nothing from rounding.
void sum_gated_rows(Gates gates, WeightedRows rows, bool accumulate, double* sums, Precision precision) {
  (precision == Precision::single && rows.dim > lanes
       ? sum_gated_rows_in<float>
       : sum_gated_rows_in<double>)(gates, rows, accumulate, sums);
}

// In squares whose side is 128 bits, which every instruction set can shuffle.
template <class Real>
void transpose_in(const double* from, Size stride, Size count, Size dim, Real* to, Size to_stride) {
  constexpr Size side = std::min<Size>(16 / sizeof(Real), lanes_of<Real>), chunk = 64;
  const hn::CappedTag<Real, side> d;
  Size first = 0;
  for (; first + side <= count && dim >= side; first += side) {
    for (Size start = 0; start < dim; start += chunk) {
      // The last square overlaps the one before it.
      const Size begin = std::min(start, dim - side), length = std::min(chunk, dim - begin);
      Real rows[side][chunk];
      RHOFLOW_UNROLL for (Size i = 0; i < side; ++i)
          convert(from + (first + i) * stride + begin, length, rows[i]);
      for (Size next = 0; next < length; next += side) {
        const Size k = std::min(next, length - side);
        hn::Vec<decltype(d)> square[side], woven[side];
        RHOFLOW_UNROLL for (Size i = 0; i < side; ++i) square[i] = hn::LoadU(d, rows[i] + k);
#if HWY_TARGET != HWY_SCALAR
        RHOFLOW_UNROLL for (Size round = 1; round < side; round *= 2) {
          RHOFLOW_UNROLL for (Size i = 0; i < side / 2; ++i) {
            woven[2 * i] = hn::InterleaveLower(d, square[i], square[i + side / 2]);
            woven[2 * i + 1] = hn::InterleaveUpper(d, square[i], square[i + side / 2]);
          }
          RHOFLOW_UNROLL for (Size i = 0; i < side; ++i) square[i] = woven[i];
        }
#else
        static_cast<void>(woven);
#endif
        RHOFLOW_UNROLL for (Size i = 0; i < side; ++i)
            hn::StoreU(square[i], d, to + (begin + k + i) * to_stride + first);
      }
    }
  }
  for (; first < count; ++first) {
    for (Size k = 0; k < dim; ++k) to[k * to_stride + first] = static_cast<Real>(from[first * stride + k]);
  }
}

constexpr auto& transpose_doubles = transpose_in<double>;
constexpr auto& transpose_to_singles = transpose_in<float>;

const char* target_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(add_outputs);
HWY_EXPORT(add_outputs_of_heights);
HWY_EXPORT(add_single_outputs);
HWY_EXPORT(add_weighted);
HWY_EXPORT(add_weighted_singles);
HWY_EXPORT(scale_gradients);
HWY_EXPORT(sum_gated_rows);
HWY_EXPORT(transpose_doubles);
HWY_EXPORT(transpose_to_singles);
HWY_EXPORT(target_name);

void transpose(const double* from, Size stride, Size count, Size dim, double* to, Size to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose_doubles)(from, stride, count, dim, to, to_stride);
}

void transpose(const double* from, Size stride, Size count, Size dim, float* to, Size to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose_to_singles)(from, stride, count, dim, to, to_stride);
}

template <class Real>
void pack_tiles(const double* rows, Size stride, Size count, Size dim, Real* tiles) {
  constexpr Size width = widest_of<Real>;
  for (Size i = 0; i < count; i += width) {
    if (count - i < width) std::fill_n(tiles + i * dim, width * dim, Real{0});
    transpose(rows + i * stride, stride, std::min(width, count - i), dim, tiles + i * dim, width);
  }
}
template void pack_tiles(const double*, Size, Size, Size, double*);
template void pack_tiles(const double*, Size, Size, Size, float*);

void add_outputs(const ParticleBlock& block, const float* tiles, Size rows, double* function) {
  HWY_DYNAMIC_DISPATCH(add_single_outputs)(block, tiles, rows, function);
}

void add_weighted(const double* mass, const double* outer, const float* values, Size count, Size width,
                  float* function) {
  HWY_DYNAMIC_DISPATCH(add_weighted_singles)(mass, outer, values, count, width, function);
}

void add_outputs(const ParticleBlock& block, const double* tiles, Size rows, double* function) {
  HWY_DYNAMIC_DISPATCH(add_outputs)(block, tiles, rows, function);
}

void add_outputs_of_heights(const ParticleBlock& block, const double* heights, Size rows, double* function) {
  HWY_DYNAMIC_DISPATCH(add_outputs_of_heights)(block, heights, rows, function);
}

void add_weighted(const double* mass, const double* outer, const double* values, Size count, Size width,
                  double* function) {
  HWY_DYNAMIC_DISPATCH(add_weighted)(mass, outer, values, count, width, function);
}

void scale_gradients(const ParticleBlock& block, double inner_rate, double inner_decay, double* gradients,
                     double* potentials) {
  HWY_DYNAMIC_DISPATCH(scale_gradients)(block, inner_rate, inner_decay, gradients, potentials);
}

void sum_gated_rows(const Gates& gates, const WeightedRows& rows, bool accumulate, double* sums,
                    Precision precision) {
  HWY_DYNAMIC_DISPATCH(sum_gated_rows)(gates, rows, accumulate, sums, precision);
}

const char* target_name() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace rhoflow::simd
#endif
