#include "solvers/two_layer/spectral/integrals.hpp"

#include <cmath>
#include <numbers>

namespace rhoflow::spectral {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

// Σ c_k e^(ika) for k from 0, by Horner's rule.
Complex series(const Modes& coefficients, double angle) {
  const Complex turn = std::polar(1.0, angle);
  Complex sum = 0;
  for (Index k = coefficients.size() - 1; k >= 0; --k) sum = sum * turn + coefficients[k];
  return sum;
}

// ∫ ν e^(ina) da between the edges of the points' half-circles. The antiderivative is a multiple of a plus a
// periodic part, and only that part needs a sum over the modes.
class ArcIntegral {
 public:
  ArcIntegral(const Modes& density, Index harmonic, const Vector& angles)
      : mean_(std::conj(density[harmonic])), at_start_(angles.size()), at_end_(angles.size()) {
    const Index top = density.size() - 1;
    Modes terms(2 * top + 1);
    for (Index k = -top; k <= top; ++k) {
      const Complex mode = k < 0 ? std::conj(density[-k]) : density[k];
      terms[k + top] = k + harmonic == 0 ? 0 : mode / Complex(0, static_cast<double>(k + harmonic));
    }
    const auto periodic = [&](double angle) {
      return std::polar(1.0, static_cast<double>(harmonic - top) * angle) * series(terms, angle);
    };
    for (Index i = 0; i < angles.size(); ++i) {
      at_start_[i] = periodic(angles[i] - pi / 2);
      at_end_[i] = periodic(angles[i] + pi / 2);
    }
  }

  // Over the overlap of two points' half-circles, where point `ahead` leads point `behind` by `gap`.
  Complex operator()(Index behind, Index ahead, double gap) const {
    return (at_end_[behind] - at_start_[ahead] + mean_ * (pi - gap)) / (2 * pi);
  }

 private:
  Complex mean_;
  Modes at_start_, at_end_;
};

Vector angles_of(const Matrix& points) {
  return points.col(1).binaryExpr(points.col(0), [](double y, double x) { return std::atan2(y, x); });
}

}  // namespace

Vector integrate_relu(const Modes& density, const Matrix& points) {
  Modes terms = density;
  for (Index k = 0; k < terms.size(); ++k) terms[k] *= (k == 0 ? 1 : 2) * relu_coefficient(k);
  return angles_of(points)
      .unaryExpr([&](double angle) { return series(terms, angle).real(); })
      .cwiseProduct(points.rowwise().norm());
}

// cos(a − α) cos(a − β) = (cos(α − β) + cos(2a − α − β))/2
KernelIntegrals integrate_kernels(const Modes& density, const Matrix& points) {
  const Index count = points.rows();
  const Vector angles = angles_of(points), lengths = points.rowwise().norm();
  const ArcIntegral plain(density, 0, angles), doubled(density, 2, angles);
  KernelIntegrals integrals{Matrix(count, count), Matrix(count, count)};
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double lead = std::remainder(angles[j] - angles[i], 2 * pi), gap = std::abs(lead);
      const Index behind = lead >= 0 ? i : j, ahead = lead >= 0 ? j : i;
      const double size = lengths[i] * lengths[j];
      const double inner = size * std::cos(gap) * plain(behind, ahead, gap).real();
      const double wave =
          size * (std::polar(1.0, -angles[i] - angles[j]) * doubled(behind, ahead, gap)).real();
      integrals.inner(i, j) = integrals.inner(j, i) = inner;
      integrals.outer(i, j) = integrals.outer(j, i) = (inner + wave) / 2;
    }
  }
  return integrals;
}

}  // namespace rhoflow::spectral
