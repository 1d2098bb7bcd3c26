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

// Rows that repeat share a plane, whose kink is then as large as all of theirs, and no dearer to follow. With
// few kinds of row, a sample of them shows every kind.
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
  // What a pair costs beside its dot products: an exponential, an arc cosine, or a bivariate probability.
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
  // In the plane the ridges are sorted by angle, and summed in one pass.
  if (dim == 2 && !problem.encoding.bias) return overhead + 50 * ridges * std::log2(ridges);
  return overhead + ridges * ridges / 2 * (3 * dim + (problem.encoding.bias ? of_hinges : of_gaussian_pair));
}

// Each particle crosses a fixed share of the planes, and at each looks at the near ones, of which there are
// more with more rows.
double characteristics_work(const Problem& problem, double tolerance) {
  const Matrix& inputs = problem.train.value().inputs;
  const double planes = count_planes(inputs);
  const double of_kinks =
      2000 * std::sqrt(std::max(1.0, planes / 4000)) * planes / static_cast<double>(inputs.rows());
  // Moves in straight lines are the cheaper, the fewer the dimensions.
  const double share =
      StraightSweep::suits(problem.dim(), inputs.rows()) && problem.flow.trains_both()
          ? std::max(0.35, static_cast<double>(problem.dim()) / simd::most_straight_dimension)
          : 1;
  return share * (of_kinks + sweep_work * 120 * std::pow(1e-3 / tolerance, 0.35));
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
  // A sliding particle zigzags, by the pull of one row in each step, and slides on more planes in more
  // dimensions.
  const double zigzag = 0.15 * (1 + std::sqrt(problem.dim()) / 5) / count_planes(problem.train->inputs);
  return std::max(smooth, zigzag * scales.rate() * until / tolerance);
}

}  // namespace rhoflow
