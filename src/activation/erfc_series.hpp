#pragma once

#include <array>
#include <cmath>
#include <numbers>

// Highway has no error function. Shepherd and Laframboise's change of variable makes (1 + 2x) e^(x²) erfc(x)
// so flat that a short Chebyshev series gives it to rounding.
namespace rhoflow::simd::erfc_series {

template <class Real>
inline constexpr int terms_of = sizeof(Real) == sizeof(double) ? 22 : 12;
inline constexpr double largest = 26;  ///< Beyond it, erfc is under 1e-295.
inline constexpr double centre = 3.75;
/// t = stretch · x/(x + centre) − 1 runs from −1 to 1 as x runs from 0 to `largest`.
inline constexpr double stretch = 2 * (largest + centre) / largest;

/// The coefficients of the powers of t, by interpolation at Chebyshev nodes. The series falls so fast that
/// the monomial form loses almost nothing to cancellation.
template <class Real = double>
const std::array<Real, terms_of<Real>>& coefficients() {
  constexpr int terms = terms_of<Real>;
  static const std::array<Real, terms> all = [] {
    std::array<long double, terms> sums{};
    for (int node = 0; node < terms; ++node) {
      const long double angle = std::numbers::pi_v<long double> * (node + 0.5L) / terms;
      const long double share = (std::cos(angle) + 1) / stretch, x = centre * share / (1 - share);
      const long double value = (1 + 2 * x) * std::exp(x * x) * std::erfc(x);
      for (int k = 0; k < terms; ++k) sums[k] += value * std::cos(k * angle);
    }
    // The polynomials T_k and T_(k − 1), in powers of t. T_(−1) is T_1.
    std::array<long double, terms + 1> chebyshev{1}, before{0, 1}, powers{};
    for (int k = 0; k < terms; ++k) {
      for (int p = 0; p <= k; ++p) powers[p] += (k == 0 ? 1 : 2) * sums[k] / terms * chebyshev[p];
      for (int p = 0; p <= terms; ++p) before[p] = (p > 0 ? 2 * chebyshev[p - 1] : 0) - before[p];
      chebyshev.swap(before);
    }
    std::array<Real, terms> rounded{};
    for (int p = 0; p < terms; ++p) rounded[p] = static_cast<Real>(powers[p]);
    return rounded;
  }();
  return all;
}

}  // namespace rhoflow::simd::erfc_series
