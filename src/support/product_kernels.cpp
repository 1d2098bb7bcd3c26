// Products in tiles of registers. Most are sums of outer products, with entries of `a` broadcast against rows
// of `b`. Where that would leave lanes idle or need a costly transpose, they are dot products instead.
#include <algorithm>
#include <memory>

#include "support/products.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "support/product_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "support/simd/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rhoflow::simd::HWY_NAMESPACE {
namespace {

constexpr bool has_32_registers = HWY_ARCH_ARM_A64 || lanes == 8;
constexpr Size strip_rows = 6, strip_vectors = has_32_registers ? 4 : 2;
template <class Real>
constexpr Size strip_columns = strip_vectors* lanes_of<Real>;
// A strip of `a` stays in the first cache, and a block of `b` in the second.
constexpr Size block_depth = 256, block_rows = 86 * strip_rows;
template <class Real>
constexpr Size block_columns = 16 * widest_of<Real>;
// Operands that span fewer numbers are read in place, without packing.
template <class Real>
constexpr Size cached_span = 1024 * widest_of<Real>;

template <class Real>
struct alignas(64) Copies {
  Real a[block_rows * block_depth], b[block_depth * block_columns<Real>];
};

template <class Real>
Copies<Real>& own_copies() {
  thread_local const auto copies = std::make_unique_for_overwrite<Copies<Real>>();
  return *copies;
}

// Turns the sums of a tile into its entries. Whole vectors and single numbers get the same roundings.
template <class D, Size kRows, Size kCount, class In, class Out>
HWY_INLINE void finish(D d, const ProductOf<In, Out>& p, Size row, Size column,
                       hn::Vec<D> (&sums)[kRows][kCount]) {
  constexpr Size width = hn::MaxLanes(D());
  const auto each = [&](const StridedOf<Out>& matrix, auto change) HWY_ATTR {
    const Size step = matrix.row_step;
    const Out* at = matrix.data + row * step;
    RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i, at += step) {
      RHOFLOW_UNROLL for (Size v = 0; v < kCount; ++v) sums[i][v] =
          change(sums[i][v], at, column + v * width);
    }
  };
  const auto factor = hn::Set(d, static_cast<Out>(p.factor));
  if (p.factor != 1) {
    RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) {
      RHOFLOW_UNROLL for (Size v = 0; v < kCount; ++v) sums[i][v] = hn::Mul(sums[i][v], factor);
    }
  }
  if (p.gates.data != nullptr)
    each(p.gates,
         [&](auto sum, const Out* at, Size j) HWY_ATTR { return hn::Mul(sum, hn::LoadU(d, at + j)); });
  if (p.addend.data != nullptr) {
    const auto kept = hn::Set(d, static_cast<Out>(p.addend_factor));
    if (p.addend.column_step == 0) {
      each(p.addend,
           [&](auto sum, const Out* at, Size) HWY_ATTR { return hn::MulAdd(kept, hn::Set(d, *at), sum); });
    } else {
      each(p.addend, [&](auto sum, const Out* at, Size j)
                         HWY_ATTR { return hn::MulAdd(kept, hn::LoadU(d, at + j), sum); });
    }
  }
  const Size step = p.out_step;
  Out* out = p.out + row * step + column;
  RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i, out += step) {
    RHOFLOW_UNROLL for (Size v = 0; v < kCount; ++v) hn::StoreU(sums[i][v], d, out + v * width);
  }
}

template <class Real>
using One = hn::CappedTag<Real, 1>;

// The same for the first `count` columns of sums in memory, which may be of a lower precision than the
// entries.
template <Size kRows, Size kLanes, class Real, class Out>
HWY_INLINE void finish_stored(const ProductOf<Real, Out>& p, Size row, Size column, const Real* sums,
                              Size count) {
  const hn::CappedTag<Out, kLanes> d;
  for (; count >= kLanes; count -= kLanes, column += kLanes, sums += kLanes) {
    hn::Vec<decltype(d)> own[kRows][1];
    RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) own[i][0] = load_as(d, sums + i * strip_columns<Real>);
    finish(d, p, row, column, own);
  }
  if constexpr (kLanes > 1) {
    if (count > 0) finish_stored<kRows, kLanes / 2>(p, row, column, sums, count);
  }
}

template <Size kRows, Size kCount, class Real>
HWY_INLINE void sum_outer_products(const StridedOf<Real> a, const Real* b, Size b_step, Size depth,
                                   VecOf<Real> (&sums)[kRows][kCount]) {
  RHOFLOW_VECTORS_OF(Real);
  RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) {
    RHOFLOW_UNROLL for (Size v = 0; v < kCount; ++v) sums[i][v] = hn::Zero(tag);
  }
  const Real* column = a.data;
  for (Size k = depth; k > 0; --k, column += a.column_step, b += b_step) {
    Vec row[kCount];
    RHOFLOW_UNROLL for (Size v = 0; v < kCount; ++v) row[v] = hn::LoadU(tag, b + v * lanes);
    RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) {
      const Vec entry = hn::Set(tag, column[i * a.row_step]);
      RHOFLOW_UNROLL for (Size v = 0; v < kCount; ++v) sums[i][v] = hn::MulAdd(entry, row[v], sums[i][v]);
    }
  }
}

// Where a block of `b` is read from.
template <class Real>
struct Columns {
  const Real* first;  // Each row can be read up to a whole number of vectors.
  Size row_step, strip_step;
  bool is_large;  // Whether `a` and `out` are out of cache, and worth prefetching.
};

template <Size kRows, class Real, class Out>
HWY_NOINLINE void multiply_strip(const ProductOf<Real, Out>& p, Size row, const StridedOf<Real>& a,
                                 const Columns<Real>& b) {
  RHOFLOW_VECTORS_OF(Real);
  const Real* strip = b.first;
  for (Size column = 0; column < p.columns; column += strip_columns<Real>, strip += b.strip_step) {
    const Size end = std::min(column + strip_columns<Real>, p.columns);
    if (b.is_large) {
      RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) hwy::Prefetch(p.out + (row + i) * p.out_step + end - 1);
      // A share of the next strip of `a`.
      if (a.column_step == 1 && row + 2 * kRows <= p.rows) {
        for (Size k = column * p.depth / p.columns; k < end * p.depth / p.columns; k += widest_of<Real>) {
          RHOFLOW_UNROLL for (Size i = kRows; i < 2 * kRows; ++i) hwy::Prefetch(a.at(i, k));
        }
      }
    }
    HWY_ALIGN Real stored[kRows][strip_columns<Real>];
    const bool is_stored = !std::is_same_v<Real, Out> || end % lanes != 0;
    with_constant<strip_vectors>((end - column + lanes - 1) / lanes, [&](auto count) HWY_ATTR {
      constexpr Size vectors = decltype(count)::value;
      Vec sums[kRows][vectors];
      sum_outer_products(a, strip, b.row_step, p.depth, sums);
      if constexpr (std::is_same_v<Real, Out>) {
        if (!is_stored) return finish(tag, p, row, column, sums);
      }
      RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) {
        RHOFLOW_UNROLL for (Size v = 0; v < vectors; ++v) hn::Store(sums[i][v], tag, stored[i] + v * lanes);
      }
    });
    if (is_stored) finish_stored<kRows, lanes_of<Out>>(p, row, column, stored[0], end - column);
  }
}

// Copies `columns` columns into strips of kWidth, each of `depth` rows, and pads the last with zeros.
template <Size kWidth, class In, class Real>
HWY_NOINLINE void copy_strips(const StridedOf<In>& from, Size depth, Size columns, Real* HWY_RESTRICT to) {
  const Size strips = columns / kWidth, rest = columns - strips * kWidth;
  if (from.column_step == 1) {
    // A few rows at a time, to avoid cache conflicts when the rows or the strips lie a power of two apart.
    for (Size first = 0; first < depth; first += 8) {
      for (Size strip = 0; strip < strips; ++strip) {
        for (Size k = first; k < std::min(depth, first + 8); ++k)
          convert(from.at(k, strip * kWidth), kWidth, to + (strip * depth + k) * kWidth);
      }
    }
  } else {
    for (Size strip = 0; strip < strips; ++strip) {
      const In* row = from.at(0, strip * kWidth);
      for (Size k = 0; k < depth; ++k, row += from.row_step) {
        RHOFLOW_UNROLL for (Size j = 0; j < kWidth; ++j) to[(strip * depth + k) * kWidth + j] =
            static_cast<Real>(row[j * from.column_step]);
      }
    }
  }
  if (rest == 0) return;
  to += strips * depth * kWidth;
  const Size last_vector = (rest - 1) / lanes_of<Real> * lanes_of<Real>;
  for (Size k = 0; k < depth; ++k, to += kWidth) {
    if constexpr (kWidth % lanes_of<Real> == 0) {
      hn::Store(hn::Zero(TagOf<Real>()), TagOf<Real>(), to + last_vector);
    } else {
      std::fill_n(to, kWidth, Real{0});
    }
    const In* row = from.at(k, strips * kWidth);
    if (from.column_step == 1) convert(row, rest, to);
    for (Size j = 0; from.column_step != 1 && j < rest; ++j)
      to[j] = static_cast<Real>(row[j * from.column_step]);
  }
}

template <class Real, class In, class Out>
Columns<Real> columns_of(const ProductOf<In, Out>& p) {
  constexpr Size strip = strip_columns<Real>;
  const bool is_large =
      p.rows >= 8 * strip_rows && p.depth * std::max(p.b.row_step, p.columns) > cached_span<Real>;
  if constexpr (std::is_same_v<In, Real>) {
    if (!is_large && p.b.column_step == 1 && (p.is_b_padded || p.columns % lanes_of<Real> == 0))
      return {p.b.data, p.b.row_step, strip, false};
  }
  copy_strips<strip>(p.b, p.depth, p.columns, own_copies<Real>().b);
  return {own_copies<Real>().b, strip, p.depth * strip, is_large};
}

// At most a block of each factor. If `is_in_strips`, `a` is a copy in that form.
template <class Real, class Out>
void multiply_columns(const ProductOf<Real, Out>& p, const Columns<Real>& b, bool is_in_strips) {
  for (Size row = 0, rows = 0; row < p.rows; row += rows) {
    // Two strips of four rows use the FMA units better than one of six and one of two.
    const Size left = p.rows - row;
    rows = !is_in_strips && left > strip_rows && left < 10 ? 4 : std::min(left, strip_rows);
    const auto a = is_in_strips ? StridedOf<Real>{p.a.data + row * p.depth, 1, strip_rows} : p.a.from(row, 0);
    with_constant<strip_rows>(rows, [&](auto count) HWY_ATTR { multiply_strip<count()>(p, row, a, b); });
  }
}

// At most a block of `a`.
template <class Real, class In, class Out>
void multiply_block(const ProductOf<In, Out>& p) {
  constexpr bool rounds = !std::is_same_v<In, Real>;
  const bool is_in_strips = p.a.column_step != 1 && (rounds || p.depth * p.a.column_step > cached_span<Real>);
  Real* copy = own_copies<Real>().a;
  StridedOf<Real> a{copy, p.depth};
  if (is_in_strips) {
    copy_strips<strip_rows>(p.a.transposed(), p.depth, p.rows, copy);
  } else if constexpr (rounds) {
    for (Size row = 0; row < p.rows; ++row) convert(p.a.at(row, 0), p.depth, copy + row * p.depth);
  } else {
    a = p.a;
  }
  for (Size column = 0; column < p.columns; column += block_columns<Real>) {
    const auto part = p.part(0, column, p.rows, std::min(block_columns<Real>, p.columns - column));
    multiply_columns<Real, Out>({part.rows,
                                 part.columns,
                                 part.depth,
                                 a,
                                 {},
                                 part.out,
                                 part.out_step,
                                 part.factor,
                                 part.gates,
                                 part.addend,
                                 part.addend_factor},
                                columns_of<Real>(part), is_in_strips);
  }
}

template <class Real, class In, class Out>
void multiply_by_outer_products(const ProductOf<In, Out>& p) {
  if (p.rows <= block_rows && p.depth <= block_depth) return multiply_block<Real>(p);
  const Size blocks = std::max<Size>(1, (p.depth + block_depth - 1) / block_depth);
  for (Size row = 0; row < p.rows; row += block_rows) {
    const auto rows = p.part(row, 0, std::min(block_rows, p.rows - row), p.columns);
    for (Size block = 0; block < blocks; ++block) {
      const Size first = block * p.depth / blocks;
      auto part = rows;
      part.depth = (block + 1) * p.depth / blocks - first;
      part.a = rows.a.from(0, first);
      part.b = rows.b.from(first, 0);
      if (block > 0) {
        part.addend = {rows.out, rows.out_step};
        part.addend_factor = 1;
      }
      multiply_block<Real>(part);
    }
  }
}

template <class D>
HWY_INLINE hn::Vec<One<hn::TFromD<D>>> folded(D /*d*/, hn::Vec<D> vector) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    return vector;
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<D> half;
    return folded(half, hn::Add(hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)));
#endif
  }
}

// The depth is at least one vector.
template <Size kRows, Size kCount, class Real, class Out>
HWY_NOINLINE void multiply_dots(const ProductOf<Real, Out>& p, Size row, Size column) {
  RHOFLOW_VECTORS_OF(Real);
  const Real *a = p.a.at(row, 0), *b = p.b.at(0, column);
  const Size a_step = p.a.row_step, b_step = p.b.column_step, first = (p.depth - 1) % lanes + 1;
  Vec sums[kRows][kCount];
  const auto add = [&](Size k, auto combine) HWY_ATTR {
    Vec columns[kCount];
    RHOFLOW_UNROLL for (Size j = 0; j < kCount; ++j) columns[j] = hn::LoadU(tag, b + j * b_step + k);
    RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) {
      const Vec entries = hn::LoadU(tag, a + i * a_step + k);
      RHOFLOW_UNROLL for (Size j = 0; j < kCount; ++j) combine(entries, columns[j], sums[i][j]);
    }
  };
  // The first vector overlaps the second, unless the depth is a multiple of it.
  const auto is_new = hn::FirstN(tag, first);
  add(0, [&](Vec x, Vec y, Vec& sum) HWY_ATTR { sum = hn::IfThenElseZero(is_new, hn::Mul(x, y)); });
  for (Size k = first; k < p.depth; k += lanes)
    add(k, [](Vec x, Vec y, Vec& sum) HWY_ATTR { sum = hn::MulAdd(x, y, sum); });
  hn::Vec<One<Out>> singles[kRows][kCount];
  RHOFLOW_UNROLL for (Size i = 0; i < kRows; ++i) {
    RHOFLOW_UNROLL for (Size j = 0; j < kCount; ++j) singles[i][j] =
        hn::Set(One<Out>(), hn::GetLane(folded(tag, sums[i][j])));
  }
  finish(One<Out>(), p, row, column, singles);
}

template <class Real, class Out>
void multiply_by_dots(const ProductOf<Real, Out>& p) {
  constexpr Size tile_rows = 4, tile_columns = 3;
  const auto on_tile = [&](Size row, Size column) HWY_ATTR {
    with_constant<tile_rows>(p.rows - row, [&](auto rows) HWY_ATTR {
      with_constant<tile_columns>(p.columns - column, [&](auto columns) HWY_ATTR {
        multiply_dots<decltype(rows)::value, columns()>(p, row, column);
      });
    });
  };
  // The larger operand is read once.
  const Size band = p.rows < p.columns ? tile_columns : p.columns;
  for (Size first = 0; first < p.columns; first += band) {
    for (Size row = 0; row < p.rows; row += tile_rows) {
      for (Size column = first; column < std::min(p.columns, first + band); column += tile_columns)
        on_tile(row, column);
    }
  }
}

// Thin products are bound by memory, so rounding their factors would gain nothing.
template <class Real, class In, class Out>
void multiply_in(const ProductOf<In, Out>& p) {
  constexpr Size lanes = lanes_of<In>;
  const bool has_dots = p.a.column_step == 1 && p.b.row_step == 1 && p.depth >= lanes;
  // Each dot product ends in a sum across lanes, whose cost only a long one amortises.
  const bool is_thin = std::min(p.rows, p.columns) <= std::min<Size>(p.depth / lanes, shortest_side - 1);
  has_dots && (is_thin || p.columns < lanes) ? multiply_by_dots(p) : multiply_by_outer_products<Real>(p);
}

}  // namespace

void multiply_doubles(const Product& p, Precision precision) {
  precision == Precision::single ? multiply_in<float>(p) : multiply_in<double>(p);
}
void multiply_singles(const ProductOf<float>& p) {
  multiply_in<float>(p);
}
void multiply_into_doubles(const ProductOf<float, double>& p) {
  multiply_in<float>(p);
}
void round_doubles(const double* from, Size count, float* to) {
  convert(from, count, to);
}

}  // namespace rhoflow::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rhoflow::simd {

HWY_EXPORT(multiply_doubles);
HWY_EXPORT(multiply_singles);
HWY_EXPORT(multiply_into_doubles);
HWY_EXPORT(round_doubles);

void multiply(const Product& product, Precision precision) {
  HWY_DYNAMIC_DISPATCH(multiply_doubles)(product, precision);
}

void multiply(const ProductOf<float>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_singles)(product);
}

void multiply(const ProductOf<float, double>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_into_doubles)(product);
}

void round_to_single(const double* from, Size count, float* to) {
  HWY_DYNAMIC_DISPATCH(round_doubles)(from, count, to);
}

}  // namespace rhoflow::simd
#endif
