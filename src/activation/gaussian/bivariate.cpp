#include "activation/gaussian/bivariate.hpp"

#include <boost/math/special_functions/owens_t.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/in_doubles.hpp"

namespace rhoflow {
namespace {

constexpr double farthest = 37, nearest = 1e-100;

double normal_distribution(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}

double normal_density(double x) {
  return std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double owens_t(double h, double a) {
  return boost::math::owens_t(h, a, InDoubles());
}

// (k − ρh)/√(1 − ρ²), without the cancellation near ρ = ±1.
double conditional_reach(double h, double k, double correlation, double sine) {
  const double side = std::copysign(1.0, correlation);
  const double gap = (k - side * h) + (side - correlation) * h;
  return sine > 0 || gap != 0 ? gap / sine : 0;
}

}  // namespace

Threshold::Threshold(double reach)
    : value(std::copysign(std::clamp(std::abs(reach), nearest, farthest), reach)),
      probability(std::abs(reach) < farthest ? normal_distribution(value) : (reach > 0 ? 1 : 0)),
      density(std::abs(reach) < farthest ? normal_density(value) : 0) {}

Quadrant quadrant(const Threshold& first, const Threshold& second, double correlation) {
  const double h = first.value, k = second.value, cosine = std::clamp(correlation, -1.0, 1.0);
  const double sine = std::sqrt((1 - cosine) * (1 + cosine));
  const double given_first = conditional_reach(h, k, cosine, sine),
               given_second = conditional_reach(k, h, cosine, sine);

  double probability = 0;
  if (!std::isfinite(h + k + cosine)) {
    probability = std::nan("");
  } else if (first.density == 0 || second.density == 0) {
    probability = first.probability * second.probability;
  } else if (sine == 0) {
    probability = cosine > 0 ? std::min(first.probability, second.probability)
                             : std::max(first.probability + second.probability - 1, 0.0);
  } else if (std::max(std::abs(h), std::abs(k)) == nearest) {
    probability = std::acos(-cosine) / (2 * std::numbers::pi);
  } else {
    // Owen's (1956) formula for the bivariate normal probability.
    probability = (first.probability + second.probability - (h * k < 0 ? 1 : 0)) / 2 -
                  owens_t(h, given_first / h) - owens_t(k, given_second / k);
  }
  return {cosine,
          sine,
          probability,
          {normal_distribution(given_first), normal_density(given_first)},
          {normal_distribution(given_second), normal_density(given_second)}};
}

}  // namespace rhoflow
