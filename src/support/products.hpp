#pragma once

#include "support/precision.hpp"
#include "support/simd/target.hpp"

// Matrix products that suit operands that are small, thin or in cache, where BLAS spends as long on copying
// and on its own set-up as on arithmetic. Large ones run as fast as there. Kernel files may call it: it has
// no Eigen.
namespace rhoflow::simd {

/// Entry (i, j) of a matrix is at `data + i · row_step + j · column_step`.
template <class Real>
struct StridedOf {
  const Real* data = nullptr;
  Size row_step = 0, column_step = 1;

  const Real* at(Size row, Size column) const { return data + row * row_step + column * column_step; }
  StridedOf transposed() const { return {data, column_step, row_step}; }
  /// The part that starts at this entry. A matrix that is absent stays so.
  StridedOf from(Size row, Size column) const {
    return {data == nullptr ? nullptr : at(row, column), row_step, column_step};
  }
};
using Strided = StridedOf<double>;

/// out = factor · (a b) ∘ gates + addend_factor · addend, where the gates and the addend may be absent.
template <class In, class Out = In>
struct ProductOf {
  Size rows = 0, columns = 0, depth = 0;  ///< `a` is rows × depth, and `b` is depth × columns.
  StridedOf<In> a, b;                     ///< Fastest if the rows of `b` are contiguous.
  Out* out = nullptr;
  Size out_step = 0;  ///< From row to row.
  double factor = 1;
  StridedOf<Out> gates{};   ///< Its column step is 1.
  StridedOf<Out> addend{};  ///< It may be `out`. Its column step is 1, or 0 for one number in each row.
  double addend_factor = 1;
  bool is_b_padded = false;  ///< Whether its rows can be read up to a whole number of the widest vectors.

  /// What gives this block of `out`.
  ProductOf part(Size row, Size column, Size row_count, Size column_count) const {
    ProductOf part = *this;
    part.rows = row_count;
    part.columns = column_count;
    part.a = a.from(row, 0);
    part.b = b.from(0, column);
    part.out += row * out_step + column;
    part.addend = addend.from(row, column);
    part.gates = gates.from(row, column);
    return part;
  }
};
using Product = ProductOf<double>;

/// On the calling thread. The parts of a product give the same bits as the whole, if no side that is cut
/// becomes shorter than `shortest_side`.
/// In single precision the factors are rounded, and each few hundred terms are summed before they join `out`.
void multiply(const Product& product, Precision precision = Precision::full);
void multiply(const ProductOf<float>& product);
void multiply(const ProductOf<float, double>& product);

void round_to_single(const double* from, Size count, float* to);

inline constexpr Size shortest_side = 25;

}  // namespace rhoflow::simd
