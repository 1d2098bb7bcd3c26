#include "solvers/two_layer/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/kinks/straight.hpp"
#include "models/two_layer/measure/size.hpp"
#include "solvers/two_layer/exponential.hpp"
#include "solvers/two_layer/implicit/implicit.hpp"
#include "solvers/two_layer/solver.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// Estimates the number of distinct planes x·Θ = 0, which parallel rows share. If under half of a sample of
// rows are distinct, the sample is taken to contain every plane; otherwise every row is taken to have its
// own.
double count_planes(const Matrix& inputs) {
  constexpr Index most_looked_at = 1024;
  const Index count = std::min(inputs.rows(), most_looked_at);
  const Vector probe = Random(0, Purpose::directions).unit_vector(inputs.cols());
  std::set<float> cosines;
  for (const Index row : random_subset(inputs.rows(), count, 0, Purpose::row_subset))
    cosines.insert(static_cast<float>(std::abs(inputs.row(row).normalized().dot(probe))));
  return static_cast<double>(2 * std::ssize(cosines) < count ? std::ssize(cosines) : inputs.rows());
}

// The bound on ρ at the start. It grows in the course of a run, to about twice that.
double fastest_rate(const Problem& problem, const Scales& scales) {
  return scales.input * scales.input * scales.pace * second_moment(problem.start) + scales.rate();
}

}  // namespace

Forecast forecast_of(const Problem& problem) {
  const Flow& flow = problem.flow;
  Forecast forecast{.explicit_work = [&](double tolerance,
                                         double until) { return explicit_work(problem, tolerance, until); },
                    .exact_work = [&](double tolerance) { return characteristics_work(problem, tolerance); },
                    .has_exact_paths = flow.common_decay() && flow.activation.is_homogeneous() &&
                                       !flow.spherical && !loss_function(flow.loss).has_kink,
                    .kinks_move = flow.trains_inner,
                    .has_closed_form = exponential_is_cheap(problem)};
  if (problem.is_population()) return forecast;
  const Scales scales = problem.scales();
  const double square = second_moment(problem.start);
  forecast.has_single_precision = fits_single_precision({scales.input, scales.target, std::sqrt(square)});
  forecast.fastest_rate = fastest_rate(problem, scales);
  // A neuron's output is about θ |Θ| |x|/√d.
  forecast.cancellation = std::max(1.0, square / 2 * scales.input / std::sqrt(problem.dim()) / scales.target);
  return forecast;
}

double velocity_cost(const Problem& problem) {
  // The cost of a pair beyond its dot products: an exponential, an arc cosine, or a bivariate normal
  // probability.
  constexpr double of_smooth_pair = 60, of_gaussian_pair = 50, of_biased_pair = 5000, of_hinges = 1500;
  constexpr double of_particle = 200, of_series = 5e5, of_call = 1e5;
  const auto count = static_cast<double>(problem.start.total()), dim = static_cast<double>(problem.dim());
  const double overhead = of_call + count * (of_particle + 40 * dim);
  if (problem.train) {
    const double pair = problem.flow.activation.is_relu() ? 1.5 * dim + 3 : 4 * dim + of_smooth_pair;
    return overhead + count * static_cast<double>(problem.train->size()) * pair;
  }
  const double ridges = count + static_cast<double>(problem.teacher ? problem.teacher->count() : 0);
  if (!has_relu_fields(problem))
    return overhead + count * of_series + ridges * ridges / 2 * (5 * dim + of_biased_pair);
  // For d = 2 the neurons are sorted by angle, and summed in one pass.
  if (dim == 2 && !problem.encoding.bias) return overhead + 50 * ridges * std::log2(ridges);
  return overhead + ridges * ridges / 2 * (3 * dim + (problem.encoding.bias ? of_hinges : of_gaussian_pair));
}

// Each particle crosses a fixed fraction of the planes in a run. At each crossing it tests the nearby planes,
// whose number grows as √n.
double characteristics_work(const Problem& problem, double tolerance) {
  const Matrix& inputs = problem.train.value().inputs;
  const double planes = count_planes(inputs);
  const double of_kinks =
      2000 * std::sqrt(std::max(1.0, planes / 4000)) * planes / static_cast<double>(inputs.rows());
  // StraightAdvector lowers the cost, most of all in few dimensions.
  const double share =
      StraightAdvector::suits(problem.dim(), inputs.rows()) && problem.flow.trains_both()
          ? std::max(0.35, static_cast<double>(problem.dim()) / simd::most_straight_dimension)
          : 1;
  return share * (of_kinks + advection_work * 120 * std::pow(1e-3 / tolerance, 0.35));
}

double explicit_work(const Problem& problem, double tolerance, double until) {
  const Scales scales = problem.scales();
  // rkc takes √(hρ/0.65) stages for a step.
  const double stiffest = 2 * fastest_rate(problem, scales);
  const double steps = 15 / std::cbrt(tolerance);
  const double smooth = std::max(steps, std::sqrt(steps * stiffest * until / 0.65));
  if (!has_kinks(problem)) {
    return implicit_is_affordable(problem) ? std::min(smooth, steps * implicit_step_work(problem)) : smooth;
  }
  // Where a particle should slide, an explicit method zigzags across the plane, with an error of h times one
  // row's force. That makes h proportional to the tolerance. In more dimensions it slides on more planes.
  const double zigzag = 0.15 * (1 + std::sqrt(problem.dim()) / 5) / count_planes(problem.train->inputs);
  return std::max(smooth, zigzag * scales.rate() * until / tolerance);
}

}  // namespace rhoflow
