#include "models/two_layer/measure/hermite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/two_layer/measure/size.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

double power(double base, Index exponent) {
  double value = 1;
  for (Index k = 0; k < exponent; ++k) value *= base;
  return value;
}

}  // namespace

// From k = 2 on, integrate by parts twice: σ″ is a unit mass at 0.
double relu_hermite_moment(Index degree) {
  if (degree == 1) return 0.5;
  return hermite(std::max<Index>(degree - 2, 0), 0) / std::sqrt(2 * std::numbers::pi);
}

HermiteTarget::HermiteTarget(const Data& data)
    : teacher_(data.teacher.value()),
      degrees_(data.hermite_degrees),
      weights_(teacher_.mass().cwiseProduct(teacher_.outer())) {
  require_hermite_teacher(data);
}

// E[He_k(x·u) He_l(x·v)] is k! (u·v)ᵏ if k = l, and otherwise 0.
double HermiteTarget::mean_square() const {
  double total = 0;
  for (Index a = 0; a < teacher_.count(); ++a) {
    const double factorial = std::tgamma(static_cast<double>(degrees_[a] + 1));
    for (Index b = 0; b < teacher_.count(); ++b) {
      if (degrees_[a] != degrees_[b]) continue;
      const double cosine = teacher_.inner().row(a).dot(teacher_.inner().row(b));
      total += weights_[a] * weights_[b] * factorial * power(cosine, degrees_[a]);
    }
  }
  return std::max(total, 0.0);
}

double HermiteTarget::add_gradients(ParticleView particles, MatrixSpan out) const {
  Vector strengths = weights_;
  for (Index n = 0; n < teacher_.count(); ++n) strengths[n] *= relu_hermite_moment(degrees_[n]);
  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    Eigen::RowVectorXd unit;
    for (Index j = first; j < first + count; ++j) {
      const double length = inner_norm(particles, j);
      if (length == 0) continue;  // At Θ = 0, σ′ is 0 on every input.
      unit = particles.inner().row(j) / length;
      for (Index n = 0; n < teacher_.count(); ++n) {
        const Index k = degrees_[n];
        const double cosine = unit.dot(teacher_.inner().row(n)), value = strengths[n] * power(cosine, k);
        const double slope = strengths[n] * static_cast<double>(k) * power(cosine, k - 1);
        out.row(j) += slope * teacher_.inner().row(n) + (value - slope * cosine) * unit;
        sum[0] += particles.mass()[j] * particles.outer()[j] * length * value;
      }
    }
  };
  return sum_over_blocks(Blocks::at_most(64, particles.count, 256), 1,
                         product(particles.count, teacher_.count(), 10 * particles.dim + 50), add_block)[0];
}

}  // namespace rhoflow
