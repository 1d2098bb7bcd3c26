#include "activation/gaussian/neuron.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "activation/activation.hpp"
#include "activation/gaussian/hermite_kernels.hpp"
#include "activation/gaussian/rule.hpp"
#include "activation/table.hpp"
#include "support/failure.hpp"

namespace rhoflow {
namespace {

// For a σ that is analytic within π/2 of the real line, and nears a line at least as fast as e^(−|z|).
constexpr std::array smooth_knots{-37.0, -12.0, -5.0, -2.0, 0.0, 2.0, 5.0, 12.0, 37.0};
constexpr double smooth_bandwidth = 26;
constexpr std::array knot_at_zero{0.0};

// A series is extended until its tail is this small, so that its product with a slowly converging one is
// accurate too.
constexpr double wanted_tail = 1e-12;
// Each derivative beyond the first shifts the series by a term.
constexpr Index spare_terms = GaussianNeuron::highest_order - 1;
// The range of integration, in standard deviations. He_k/√k! times the density falls only as the density's
// square root, so a series needs `reach_of_series_alone` more than a product of two neurons.
constexpr double least_reach = 12, most_reach = 36, reach_of_series_alone = 3.5;
// A tail computed by Parseval's identity is lost in rounding below this.
constexpr double least_visible_tail = 1e-7;

// σ and σ′ on a rule, and their root mean squares.
struct Sampled {
  NormalRule rule;
  Matrix values;
  double norm, slope_norm;
};

// He_k oscillates with the wave number √k, and the normal density adds up to 9. The trapezoidal rule is used
// unless σ raises the wave number tenfold; panels then take fewer nodes, being fine only near σ's knots.
NormalRule rule_for(const GaussianNeuron& neuron, Index terms, double reach) {
  const double of_terms = std::sqrt(terms),
               of_all = of_terms + 9 + neuron.deviation * neuron.integrand->bandwidth;
  if (of_all < 10 * of_terms) return even_rule(reach, 2 * std::numbers::pi / of_all);
  std::vector<double> cuts;
  add_cuts(neuron.integrand->knots, neuron.mean, neuron.deviation, reach, cuts);
  return panel_rule(std::move(cuts), reach, std::min(widest_panel, 10 / of_terms));
}

// Widens `reach` for a σ that grows fast.
Sampled sample(const GaussianNeuron& neuron, Index terms, double& reach) {
  for (;; reach += 2) {
    NormalRule rule = rule_for(neuron, terms, reach);
    Matrix values = neuron.integrand->at(neuron.mean + neuron.deviation * rule.nodes);
    const auto mass = [&](Index row) { return values.row(row).array().square() * rule.weights.transpose(); };
    const double square = mass(0).sum(), edge = std::max(mass(0)[0], mass(0)[values.cols() - 1]);
    if (!(edge > 1e-30 * square) || (reach >= most_reach && square < 1)) {
      const double slope_norm = std::sqrt(mass(1).sum());
      return {std::move(rule), std::move(values), std::sqrt(square), slope_norm};
    }
    if (reach >= most_reach) {
      throw SolverFailure(
          fmt::format("the activation grows too fast to have a Gaussian expectation where |Θ| = {:.4g}",
                      neuron.deviation));
    }
  }
}

// The coefficients of σ and σ′, as two rows.
Matrix project(const Sampled& sampled, Index count) {
  Matrix coefficients(2, count);
  simd::hermite_sums(sampled.rule.nodes.data(), sampled.rule.weights.data(), sampled.values.data(),
                     sampled.values.cols(), count, coefficients.data());
  return coefficients;
}

// Raises `tails` to those of one row of coefficients, whose function has the norm `norm`, in the unit `unit`.
void raise_tails(const Eigen::RowVectorXd& coefficients, double norm, double unit,
                 std::vector<double>& tails) {
  if (unit == 0) return;
  const Eigen::RowVectorXd squares = (coefficients / unit).cwiseAbs2();
  const Index terms = (std::ssize(tails) - 1) * GaussianNeuron::stride;
  // If Parseval's identity cannot resolve the tail, the series is falling fast, and its last terms bound the
  // rest.
  const double unseen = std::pow(norm / unit, 2) - squares.sum();
  const double rest = unseen > least_visible_tail * least_visible_tail ? unseen : 4 * squares.tail(8).sum();
  double sum = rest + squares.tail(squares.size() - terms).sum();
  for (Index k = std::ssize(tails) - 1; k >= 0; --k) {
    tails[k] = std::max(tails[k], std::sqrt(sum));
    if (k > 0) sum += squares.segment((k - 1) * GaussianNeuron::stride, GaussianNeuron::stride).sum();
  }
}

}  // namespace

Integrand::Integrand(Activation activation)
    : activation_(std::move(activation)), own_ramp_{.weight = 1 - activation_.leak} {
  if (const ActivationTable* table = activation_.table.get()) {
    as_ramps = table->as_ramps();
    breaks = table->breaks();
    knots = as_ramps ? table->breaks() : table->knots();
    jumps = table->jump().has_value();
  } else if (activation_.is_homogeneous()) {
    if (activation_.has_kink()) knots = breaks = knot_at_zero;
    as_ramps = SumOfRamps{.ramps = {&own_ramp_, breaks.size()}, .slope = activation_.leak};
  } else {
    knots = smooth_knots;
    bandwidth = smooth_bandwidth;
    if (const SumOfRamps* sum = function_of(activation_).as_ramps) as_ramps = *sum;
  }
}

Matrix Integrand::at(const Eigen::ArrayXd& heights) const {
  Matrix both(2, heights.size());
  both.row(0) = heights;
  activate_heights(activation_, both.topRows(1), both.bottomRows(1));
  return both;
}

// A series costs length^(3/2), and saves the quadrature of each pair whose correlation is below about 1 −
// 20/length. That of a smooth σ stops once it has converged, and then serves for every pair.
Index longest_series(const Integrand& integrand, Index count) {
  const auto terms = static_cast<std::size_t>(integrand.breaks.empty() ? 32 * count : count);
  return std::clamp<Index>(static_cast<Index>(std::bit_ceil(terms)), 256, 2048);
}

GaussianNeuron::GaussianNeuron(const Integrand& integrand, double mean, double deviation, Index most_terms)
    : integrand(&integrand), mean(mean), deviation(deviation), reach(least_reach) {
  // Near a break the series converges slowly, so start with the longest.
  const bool is_rough = std::ranges::any_of(
      integrand.breaks, [&](double place) { return std::abs(place - mean) < 6 * deviation; });
  for (Index terms = is_rough ? most_terms : shortest_series;; terms *= 2) {
    const Sampled sampled = sample(*this, terms, reach);
    Matrix coefficients = project(sampled, terms + spare_terms + 1);
    const double norm = sampled.norm, slope_norm = sampled.slope_norm;
    // A jump puts a spike in σ′, whose series does not fall.
    const bool has_spike = integrand.jumps && deviation > 0;
    for (Index k = 0; has_spike && k + 1 < coefficients.cols(); ++k)
      coefficients(1, k) = std::sqrt(k + 1) * coefficients(0, k + 1) / deviation;
    tails.assign(terms / stride + 1, has_spike ? 1 : 0);
    raise_tails(coefficients.row(0), norm, norm, tails);
    // Where σ has saturated, σ′ is rounding.
    if (!has_spike)
      raise_tails(coefficients.row(1), slope_norm,
                  std::max(slope_norm, norm / (1 + deviation + std::abs(mean))), tails);
    if (tails.back() > wanted_tail && terms < most_terms) continue;
    fill_series(coefficients, terms);
    break;
  }
  reach -= reach_of_series_alone;
  if (!integrand.as_ramps) return;
  blurred = std::hypot(deviation, integrand.as_ramps->blur);
  for (const Ramp& ramp : integrand.as_ramps->ramps) thresholds.emplace_back((mean - ramp.knot) / blurred);
}

// He_n′ = n He_(n−1), and E He_n(u) obeys the polynomials' own recurrence with the variance 1 − deviation².
GaussianNeuron GaussianNeuron::hermite(Index degree, double mean, double deviation) {
  std::vector<double> means{1, mean};
  for (Index n = 1; n < degree; ++n)
    means.push_back(mean * means[n] -
                    static_cast<double>(n) * (1 - deviation) * (1 + deviation) * means[n - 1]);
  Matrix coefficients = Matrix::Zero(2, shortest_series + spare_terms + 1);
  double factor = 1;
  for (Index k = 0; k <= degree; ++k) {
    const auto left = static_cast<double>(degree - k);
    coefficients(0, k) = factor * means[degree - k];
    if (k < degree) coefficients(1, k) = factor * left * means[degree - k - 1];
    factor *= left * deviation / std::sqrt(k + 1);
  }
  GaussianNeuron neuron;
  neuron.mean = mean;
  neuron.deviation = deviation;
  neuron.fill_series(coefficients, shortest_series);
  for (Index k = 0; k <= shortest_series; k += stride) neuron.tails.push_back(k <= degree ? 1 : 0);
  return neuron;
}

// By parts, E[f′(X) He_k(X)] = E[f(X) He_(k+1)(X)].
void GaussianNeuron::fill_series(const Matrix& coefficients, Index terms) {
  series.resize(terms, Eigen::NoChange);
  for (Index k = 0; k < terms; ++k) {
    series(k, 0) = coefficients(0, k);
    double factor = 1;
    for (Index order = 1; order <= highest_order; ++order) {
      series(k, order) = factor * coefficients(1, k + order - 1);
      factor *= std::sqrt(k + order);
    }
  }
}

}  // namespace rhoflow
