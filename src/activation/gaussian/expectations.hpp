#pragma once

#include "activation/gaussian/neuron.hpp"

// Expectations of products of activations over a bivariate normal (u, v), for any model:
//
//     const Integrand sigma(activation);
//     const GaussianNeuron u(sigma, 0, std::sqrt(uu)), v(sigma, 0, std::sqrt(vv));
//     const PairMeans means = expect<2>(u, v, uv / std::sqrt(uu * vv));
//     means(0, 0);  // E[σ(u) σ(v)]
//     means(1, 1);  // E[σ′(u) σ′(v)]
namespace rhoflow {

/// Entry (p, q) is E[σ⁽ᵖ⁾(u) τ⁽ᑫ⁾(v)], where σ″ at a kink is a Dirac delta. Each derivative beyond the first
/// is multiplied by its variable's standard deviation, so that no entry is infinite. At a correlation of ±1,
/// only the sums of entries that Stein's identity gives for a moment of x are meaningful.
using PairMeans = Eigen::Matrix<double, GaussianNeuron::highest_order + 1, GaussianNeuron::highest_order + 1>;

/// The entries with p + q ≤ kOrder, which is 0, 2 or 4, but for (0, 3) and (0, 4). They are good to about
/// 1e-14 of the two functions' sizes. Above order 0 only τ may jump, and then the entries (0, q) do not
/// count.
template <int kOrder>
PairMeans expect(const GaussianNeuron& u, const GaussianNeuron& v, double correlation);

// What expect() turns to where Mehler's series is too long.

/// For two neurons that are sums of ramps.
PairMeans expect_of_ramps(const GaussianNeuron& u, const GaussianNeuron& v, double correlation, int order);
PairMeans expect_by_quadrature(const GaussianNeuron& u, const GaussianNeuron& v, double correlation,
                               int order);

/// E[τ⁽ᵇ⁾(centre + blur · Y) He_j(Y)] as entry (b, j), for Y ~ N(0, 1).
using BlurredMoments = Eigen::Matrix<double, 2, 4>;
/// In closed form. `blur` must be positive.
BlurredMoments blurred_moments(const SumOfRamps& tau, double centre, double blur);

/// The binomial coefficient, for the small numbers of Leibniz's rule.
constexpr double choose(int n, int k) {
  return k == 0 ? 1 : choose(n - 1, k - 1) * n / k;
}

}  // namespace rhoflow
