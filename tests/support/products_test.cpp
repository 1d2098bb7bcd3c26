#include "support/products.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "support/random.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {
namespace {

// Small whole numbers, whose products and sums are exact in any order.
Matrix whole_numbers(Index rows, Index columns, Index seed) {
  return (3 * Random(seed, Purpose::directions).normal_vector(rows * columns))
      .array()
      .round()
      .reshaped(rows, columns);
}

simd::Strided strided(const Matrix& matrix, bool is_transposed = false) {
  const simd::Strided plain{matrix.data(), matrix.cols()};
  return is_transposed ? plain.transposed() : plain;
}

void check_product(Index rows, Index columns, Index depth) {
  CAPTURE(rows);
  CAPTURE(columns);
  CAPTURE(depth);
  const Matrix a = whole_numbers(rows, depth, 1), b = whole_numbers(depth, columns, 2);
  const Matrix a_transposed = a.transpose(), b_transposed = b.transpose(), plain = a * b;
  const Matrix gates = whole_numbers(rows, columns, 3), biases = whole_numbers(rows, 1, 4);
  // The last column is not the product's to touch.
  const Matrix before = whole_numbers(rows, columns + 1, 5);
  std::array<Matrix, 3> expected{before, before, before};
  expected[0].leftCols(columns) = plain;
  expected[1].leftCols(columns) = 2 * plain.cwiseProduct(gates) - 3 * before.leftCols(columns);
  expected[2].leftCols(columns) = plain + biases.replicate(1, columns);
  on_every_target([&] {
    for (const int variant : {0, 1, 2, 3, 4, 5, 6, 7}) {
      CAPTURE(variant);
      const int form = variant % 4;
      const Precision precision = variant < 4 ? Precision::full : Precision::single;
      std::array<Matrix, 3> out{before, before, before};
      out[0].leftCols(columns).setConstant(std::nan(""));
      simd::Product product{rows,
                            columns,
                            depth,
                            form % 2 == 0 ? strided(a) : strided(a_transposed, true),
                            form < 2 ? strided(b) : strided(b_transposed, true),
                            out[0].data(),
                            columns + 1};
      simd::multiply(product, precision);
      product.out = out[2].data();
      product.addend = {biases.data(), 1, 0};
      simd::multiply(product, precision);
      product.out = out[1].data();
      product.factor = 2;
      product.gates = strided(gates);
      product.addend = strided(out[1]);
      product.addend_factor = -3;
      simd::multiply(product, precision);
      CHECK((out == expected));
    }
  });
}

}  // namespace

TEST_CASE("products are right at the edges of every tile and block, on every instruction set") {
  for (const Index rows : {1, 2, 5, 7, 12, 15}) {
    for (const Index columns : {1, 3, 8, 14, 29, 41, 75}) {
      for (const Index depth : {0, 1, 4, 9, 67}) check_product(rows, columns, depth);
    }
  }
  check_product(523, 31, 259);
  check_product(53, 263, 530);
}

TEST_CASE("the parts of a product have the bits of the whole") {
  constexpr Index side = simd::shortest_side, size = 3 * side + 2, depth = 700;
  const Matrix a = Random(0, Purpose::directions).normal_vector(size * depth).reshaped(size, depth);
  on_every_target([&] {
    Matrix whole(size, size), parts(size, size);
    simd::Product product{size, size, depth, strided(a), strided(a, true), whole.data(), size};
    simd::multiply(product);
    product.out = parts.data();
    simd::multiply(product.part(0, 0, side, size));
    simd::multiply(product.part(side, 0, size - side, side));
    simd::multiply(product.part(side, side, size - side, size - side));
    CHECK((parts == whole));
  });
}

}  // namespace rhoflow::testing
