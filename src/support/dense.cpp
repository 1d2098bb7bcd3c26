#include "support/dense.hpp"

#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "support/blas_threads.hpp"
#include "support/cancel.hpp"
#include "support/parallel.hpp"
#include "support/products.hpp"

namespace rhoflow::dense {
namespace {

int narrow(Index size) {
  return static_cast<int>(size);
}

template <class Array>
int stride(const Array& array) {
  return narrow(std::max<Index>({array.outerStride(), array.cols(), 1}));
}

// `add(first, length)` on parts of a sum of `terms` products, each short enough to wait for after Ctrl-C.
template <class Add>
void add_in_parts(Index terms, Index size_of_sum, const Add& add) {
  constexpr Index most_operations = 4'000'000'000, fewest_terms = 16;
  const Index part = std::max(fewest_terms, most_operations / std::max<Index>(size_of_sum, 1));
  add(0, std::min(part, terms));
  for (Index first = part; first < terms; first += part) {
    check_cancelled();
    add(first, std::min(part, terms - first));
  }
}

// `call(matrix)`, for a call to LAPACK that cannot be split.
template <class Call>
auto factorise(Matrix matrix, Call call) -> decltype(call(matrix)) {
  const double operations = product(matrix.size(), std::min(matrix.rows(), matrix.cols()));
  const auto input = std::make_shared<Matrix>(std::move(matrix));
  const auto output = std::make_shared<decltype(call(matrix))>();
  run_or_abandon(operations, [input, output, call] {
    const SerialBlas serial;
    *output = call(*input);
  });
  return std::move(*output);
}

// Ascending. To LAPACK, which is column-major, our lower triangle is the upper one.
Spectrum diagonalise(Matrix symmetric, char job) {
  return factorise(std::move(symmetric), [job](Matrix& own) {
    Vector values(own.rows());
    if (!own.allFinite() || LAPACKE_dsyevd(LAPACK_COL_MAJOR, job, 'U', narrow(own.rows()), own.data(),
                                           stride(own), values.data()) != 0) {
      values.setConstant(std::numeric_limits<double>::quiet_NaN());
    }
    return Spectrum{std::move(values), std::move(own)};
  });
}

simd::Strided strided(const In& matrix) {
  return {matrix.data(), stride(matrix)};
}

// out = factor · a b, or += if `adds`.
void multiply(simd::Strided a, simd::Strided b, Index depth, double factor, bool adds, Out& out) {
  const simd::Strided sum{out.data(), stride(out)};
  add_in_parts(depth, out.size(), [&](Index first, Index length) {
    simd::multiply(simd::Product{.rows = out.rows(),
                                 .columns = out.cols(),
                                 .depth = length,
                                 .a = a.from(0, first),
                                 .b = b.from(first, 0),
                                 .out = out.data(),
                                 .out_step = stride(out),
                                 .factor = factor,
                                 .addend = adds || first > 0 ? sum : simd::Strided{}});
  });
}

Vector multiply(const In& a, CBLAS_TRANSPOSE form, const Vector& vector) {
  const SerialBlas serial;
  Vector out = Vector::Zero(form == CblasTrans ? a.cols() : a.rows());
  cblas_dgemv(CblasRowMajor, form, narrow(a.rows()), narrow(a.cols()), 1, a.data(), stride(a), vector.data(),
              1, 1, out.data(), 1);
  return out;
}

}  // namespace

Vector times(const In& a, const Vector& vector) {
  return multiply(a, CblasNoTrans, vector);
}

Vector transposed_times(const In& a, const Vector& vector) {
  return multiply(a, CblasTrans, vector);
}

void row_products(const In& a, const In& b, Out out) {
  multiply(strided(a), strided(b).transposed(), a.cols(), 1, false, out);
}

Matrix row_products(const In& a, const In& b) {
  Matrix out(a.rows(), b.rows());
  row_products(a, b, out);
  return out;
}

void add_product(const In& a, const In& b, Out out, double factor) {
  multiply(strided(a), strided(b), a.cols(), factor, true, out);
}

void add_column_products(const In& a, const In& b, Out out, double factor) {
  multiply(strided(a).transposed(), strided(b), a.rows(), factor, true, out);
}

void add_gram(const In& a, Out out, double factor) {
  // In bands of rows, each up to the diagonal. Narrow bands compute less of the upper triangle, and wide ones
  // copy less.
  const Blocks bands = Blocks::at_most(8, a.cols(), 24);
  for (Index band = 0; band < bands.count(); ++band) {
    const Index first = bands.first(band), count = bands.length(band);
    check_cancelled();
    add_column_products(a.middleCols(first, count), a.leftCols(first + count),
                        out.block(first, 0, count, first + count), factor);
  }
}

void mirror(Out symmetric) {
  // A few rows at a time, so that each cache line of a column is written at once.
  constexpr Index band = 8;
  for (Index first = 0; first < symmetric.rows(); first += band) {
    check_cancelled();
    const Index end = std::min(first + band, symmetric.rows());
    for (Index k = 0; k < end; ++k) {
      for (Index i = std::max(first, k + 1); i < end; ++i) symmetric(k, i) = symmetric(i, k);
    }
  }
}

Vector eigenvalues(Matrix symmetric) {
  return diagonalise(std::move(symmetric), 'N').values.reverse();
}

Spectrum spectrum(Matrix symmetric) {
  const Spectrum ascending = diagonalise(std::move(symmetric), 'V');
  return {ascending.values.reverse(), ascending.vectors.colwise().reverse()};
}

// LAPACK sees the transposes, so the two sides swap.
Singular singular(Matrix a) {
  return factorise(std::move(a), [](Matrix& own) {
    const Index rank = std::min(own.rows(), own.cols());
    Singular parts{Matrix::Zero(own.rows(), rank), Vector(rank), Matrix::Zero(rank, own.cols())};
    if (!own.allFinite() || LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', narrow(own.cols()), narrow(own.rows()),
                                           own.data(), stride(own), parts.values.data(), parts.right.data(),
                                           stride(parts.right), parts.left.data(), stride(parts.left)) != 0) {
      parts.values.setConstant(std::numeric_limits<double>::quiet_NaN());
    }
    return parts;
  });
}

Matrix orthonormal_rows(Matrix wide) {
  return factorise(std::move(wide), [](Matrix& own) {
    const int count = narrow(own.rows()), length = narrow(own.cols());
    Vector reflectors(count);
    LAPACKE_dgeqrf(LAPACK_COL_MAJOR, length, count, own.data(), length, reflectors.data());
    LAPACKE_dorgqr(LAPACK_COL_MAJOR, length, count, count, own.data(), length, reflectors.data());
    return std::move(own);
  });
}

bool factor_cholesky(Matrix& symmetric) {
  auto [succeeded, factor] = factorise(std::move(symmetric), [](Matrix& own) {
    const bool is_definite =
        LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', narrow(own.rows()), own.data(), stride(own)) == 0;
    return std::pair(is_definite, std::move(own));
  });
  symmetric = std::move(factor);
  return succeeded;
}

void solve_cholesky(const Matrix& factor, Vector& right_side) {
  const SerialBlas serial;
  for (const CBLAS_TRANSPOSE form : {CblasNoTrans, CblasTrans}) {
    cblas_dtrsv(CblasRowMajor, CblasLower, form, CblasNonUnit, narrow(factor.rows()), factor.data(),
                stride(factor), right_side.data(), 1);
  }
}

void solve_lower(const In& factor, Out b) {
  const SerialBlas serial;
  cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, narrow(b.rows()),
              narrow(b.cols()), 1, factor.data(), stride(factor), b.data(), stride(b));
}

const char* kernel_name() {
  return openblas_get_corename();
}

}  // namespace rhoflow::dense
