#pragma once

#include <cstddef>
#include <cstdint>

// Kernel files are compiled once for each instruction set, so they use plain pointers and no Eigen.
namespace rhoflow::simd {

using Size = std::ptrdiff_t;

/// The most numbers in a vector. Arrays that kernels stream are padded to a multiple of it.
template <class Real>
inline constexpr Size widest_of = 64 / sizeof(Real);
inline constexpr Size widest = widest_of<double>;

template <class Real = double>
constexpr Size padded(Size count) {
  return (count + widest_of<Real> - 1) / widest_of<Real> * widest_of<Real>;
}

/// The instruction set in use, such as "AVX2".
const char* target_name();

}  // namespace rhoflow::simd
