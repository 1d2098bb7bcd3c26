// The closed forms. A blur only adds to a variance, so all of them are derivatives in h and k of
// E[(X + h)₊ (Y + k)₊], for standard normal X and Y.
#include <algorithm>
#include <array>
#include <cmath>

#include "activation/gaussian/expectations.hpp"

namespace rhoflow {
namespace {

// Two spikes, and four derivatives between them.
constexpr int most_derivatives = 8;
using Derivatives = std::array<double, most_derivatives + 1>;

// Those of the normal density at x/unit, in x.
Derivatives density_derivatives(double density, double x, double unit, int count) {
  Derivatives all{};
  if (density == 0 || unit == 0) return all;
  all[0] = density / unit;
  for (int n = 0; n + 1 < count; ++n)
    all[n + 1] = -(x * all[n] + (n > 0 ? n * all[n - 1] : 0)) / (unit * unit);
  return all;
}

// Two derivatives in h give a delta that puts X at its threshold. What remains is N′(h) G(k − ρh), where G is
// a ramp convolved with a Gaussian of deviation √(1 − ρ²). At ρ = ±1 the deltas of G cancel in every moment,
// and are left out.
class OnEdge {
 public:
  OnEdge(double h, double density, double k, const Quadrant& both, const Quadrant::Edge& edge, int highest)
      : correlation_(both.correlation), of_density_(density_derivatives(density, h, 1, highest - 1)) {
    const double gap = k - correlation_ * h;
    const Derivatives spikes = density_derivatives(edge.other_density, gap, both.sine, highest - 3);
    of_ramp_ = {gap * edge.other_open + both.sine * edge.other_density, edge.other_open};
    std::copy_n(spikes.begin(), most_derivatives - 1, of_ramp_.begin() + 2);
  }

  double derivative(int in_h, int in_k) const {
    double sum = 0, power = 1;
    for (int j = 0; j <= in_h - 2; ++j, power *= -correlation_)
      sum += choose(in_h - 2, j) * of_density_[in_h - 2 - j] * power * of_ramp_[in_k + j];
    return sum;
  }

 private:
  double correlation_;
  Derivatives of_density_, of_ramp_{};
};

class RampProduct {
 public:
  RampProduct(double h, const Threshold& first, double k, const Threshold& second, double correlation,
              int highest)
      : both_(quadrant(first, second, correlation)),
        first_(h, first.density, k, both_, both_.first, std::max(highest, 3)),
        second_(k, second.density, h, both_, both_.second, std::max(highest, 3)) {
    // By Stein's identity.
    const double rho = both_.correlation, along_first = first_.derivative(2, 1),
                 along_second = second_.derivative(2, 1);
    low_[1][1] = both_.probability;
    low_[1][0] = k * both_.probability + rho * along_first + along_second;
    low_[0][1] = h * both_.probability + along_first + rho * along_second;
    low_[0][0] = h * low_[1][0] + first_.derivative(2, 0) + rho * both_.probability;
  }

  double derivative(int in_h, int in_k) const {
    if (in_h >= 2) return first_.derivative(in_h, in_k);
    return in_k >= 2 ? second_.derivative(in_k, in_h) : low_[in_h][in_k];
  }

 private:
  Quadrant both_;
  OnEdge first_, second_;
  double low_[2][2];
};

// From a derivative in h to the entry p of PairMeans.
std::array<double, GaussianNeuron::highest_order + 1> units_of(const GaussianNeuron& neuron,
                                                               const Ramp& ramp) {
  double unit = ramp.weight;
  for (int k = 0; k < ramp.order; ++k) unit /= neuron.blurred;
  const double share = neuron.deviation / neuron.blurred;
  return {unit * neuron.blurred, unit, unit * share, unit * share * share, unit * share * share * share};
}

// The first two terms of the series of a neuron's affine part, which has no others.
Eigen::Matrix<double, 2, GaussianNeuron::highest_order + 1> affine_series(const GaussianNeuron& neuron) {
  const SumOfRamps& sum = neuron.integrand->as_ramps.value();
  Eigen::Matrix<double, 2, GaussianNeuron::highest_order + 1> series;
  series << sum.offset + sum.slope * neuron.mean, sum.slope, 0, 0, 0, sum.slope * neuron.deviation, 0, 0, 0,
      0;
  return series;
}

}  // namespace

// By parts, He_j takes j more derivatives, each with a factor of the blur.
BlurredMoments blurred_moments(const SumOfRamps& tau, double centre, double blur) {
  const double whole = std::hypot(blur, tau.blur);
  std::array<double, 5> means{tau.offset + tau.slope * centre, tau.slope};
  for (const Ramp& ramp : tau.ramps) {
    const double gap = centre - ramp.knot;
    const Threshold open(gap / whole);
    const Derivatives spikes = density_derivatives(open.density, gap, whole, ramp.order + 3);
    const std::array low{gap * open.probability + whole * open.density, open.probability};
    for (int n = ramp.order; n < ramp.order + 5; ++n)
      means[n - ramp.order] += ramp.weight * (n < 2 ? low[n] : spikes[n - 2]);
  }
  BlurredMoments moments;
  double power = 1;
  for (int j = 0; j < 4; ++j, power *= blur) moments.col(j) << power * means[j], power * means[j + 1];
  return moments;
}

PairMeans expect_of_ramps(const GaussianNeuron& u, const GaussianNeuron& v, double correlation, int order) {
  const auto u_affine = affine_series(u), v_affine = affine_series(v);
  PairMeans means = PairMeans::Zero();
  for (int p = 0; p <= order; ++p) {
    for (int q = 0; p + q <= order; ++q) {
      const auto term = [&](Index k) {
        return u_affine(k, p) * v.series(k, q) + (u.series(k, p) - u_affine(k, p)) * v_affine(k, q);
      };
      means(p, q) = term(0) + correlation * term(1);
    }
  }
  const std::span<const Ramp> firsts = u.integrand->as_ramps.value().ramps,
                              seconds = v.integrand->as_ramps.value().ramps;
  const double blurred_correlation = correlation * (u.deviation / u.blurred) * (v.deviation / v.blurred);
  for (std::size_t a = 0; a < firsts.size(); ++a) {
    for (std::size_t b = 0; b < seconds.size(); ++b) {
      const Ramp &first = firsts[a], &second = seconds[b];
      const RampProduct product((u.mean - first.knot) / u.blurred, u.thresholds[a],
                                (v.mean - second.knot) / v.blurred, v.thresholds[b], blurred_correlation,
                                first.order + second.order + order);
      const auto u_units = units_of(u, first), v_units = units_of(v, second);
      for (int p = 0; p <= order; ++p) {
        for (int q = 0; p + q <= order; ++q)
          means(p, q) += u_units[p] * v_units[q] * product.derivative(first.order + p, second.order + q);
      }
    }
  }
  return means;
}

}  // namespace rhoflow
