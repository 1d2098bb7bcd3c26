// rhoflow's matrix products beside a BLAS, on one thread. Prints a Markdown table of GFLOP/s. For another
// BLAS than the one it is linked with: LD_PRELOAD=LIBRARY products
#include "support/products.hpp"

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "rhoflow/arrays.hpp"
#include "support/blas_threads.hpp"
#include "support/stopwatch.hpp"

namespace {

using namespace rhoflow;

template <class Call>
double gigaflops(double operations, const Call& call) {
  const int repeats = static_cast<int>(1e8 / operations) + 1;
  double least = HUGE_VAL;
  for (int trial = 0; trial < 12; ++trial) {
    const Stopwatch clock;
    for (int repeat = 0; repeat < repeats; ++repeat) call();
    least = std::min(least, clock.seconds() / repeats);
  }
  return operations / least / 1e9;
}

template <class Real, class Gemm>
void print_pair(int rows, int columns, int depth, const Gemm& gemm) {
  using Numbers = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Numbers a = Numbers::Random(rows, depth), b = Numbers::Random(depth, columns);
  Numbers out(rows, columns);
  const double operations = 2.0 * rows * columns * depth;
  const simd::ProductOf<Real> product{rows,       columns, depth, {a.data(), depth}, {b.data(), columns},
                                      out.data(), columns};
  fmt::print(" {:.0f} | {:.0f} |", gigaflops(operations, [&] { simd::multiply(product); }),
             gigaflops(operations, [&] {
               gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, depth, 1, a.data(), depth,
                    b.data(), columns, 0, out.data(), columns);
             }));
}

}  // namespace

int main() {
  keep_blas_serial();
  fmt::print("| Rows × columns × depth | Double | BLAS | Single | BLAS |\n|---|---|---|---|---|\n");
  for (const auto [rows, columns, depth] : {std::array{96, 64, 10},
                                            {200, 30, 48},
                                            {64, 64, 64},
                                            {256, 256, 256},
                                            {200, 256, 784},
                                            {1000, 1000, 1000}}) {
    fmt::print("| {} × {} × {} |", rows, columns, depth);
    print_pair<double>(rows, columns, depth, cblas_dgemm);
    print_pair<float>(rows, columns, depth, cblas_sgemm);
    fmt::print("\n");
  }
}
