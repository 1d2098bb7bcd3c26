#include "models/two_layer/checks/rest_checks.hpp"

#include <fmt/format.h>

#include "activation/activation.hpp"
#include "data/unseen_inputs.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/analysis/diagnostics.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/predict.hpp"

namespace rhoflow {
namespace {

constexpr Index largest_matrix = 2048;
constexpr double rounding = 1e-14;
constexpr const char* needs_neurons = "it needs the gates of single neurons; set limit.symmetry = false";

// Twice the speed that counts as rest, divided by Y = rms y as every value here is, and for unit learning
// rates.
double allowed_speed(const RunProperties& run) {
  return 2 * run.stationary_tolerance * std::sqrt(run.scales.target * run.scales.input);
}

// A mode of a kernel relaxes at the rate of its eigenvalue, so slower ones count as at rest.
double slowest_rate(const RunProperties& run) {
  return run.stationary_tolerance * run.scales.target * run.scales.input;
}

// A bound on the largest eigenvalue of the learned kernel over these inputs: its trace, with every gate open.
double kernel_bound(const Snapshot& snapshot, const Matrix& inputs) {
  const Particles& particles = snapshot.particles();
  const Activation& activation = snapshot.problem().flow.activation;
  if (!activation.is_homogeneous()) {
    double trace = 0;
    for (Index j = 0; j < particles.count(); ++j)
      trace += particles.mass()[j] * activations(activation, particles.inner().row(j), inputs).squaredNorm();
    return trace / static_cast<double>(inputs.rows());
  }
  const Vector squares = snapshot.problem().flow.trains_outer
                             ? Vector(particles.inner().rowwise().squaredNorm())
                             : Vector(particles.outer().cwiseAbs2());
  return particles.mass().dot(squares) * inputs.squaredNorm() / static_cast<double>(inputs.rows());
}

}  // namespace

Finding check_stationary(Snapshot& snapshot, const RunProperties& run) {
  const StationarityResiduals residuals =
      stationarity_residuals(snapshot.particles(), snapshot.motion(), run.flow);
  const StationarityResiduals unit = StationarityResiduals::allowed(run.scales, 1);
  // A run stops just under the threshold, so allow for another processor's different rounding.
  const double threshold = run.stationary_tolerance + rounding;
  Finding finding;
  finding.offer(residuals.speed / unit.speed, threshold, "the speed");
  finding.offer(residuals.growth / unit.growth, threshold, "the growth");
  finding.offer(residuals.turning / unit.turning, threshold, "the turning");
  return finding;
}

Finding check_projection(Snapshot& snapshot, const RunProperties& run) {
  Finding finding;
  if (run.flow.weight_decay > 0 || !loss_function(run.flow.loss).is_quadratic) return finding;
  if (const Index side = Regression::side(snapshot.problem(), Kernel::outer); side > largest_matrix) {
    finding.obstacle = fmt::format("it needs a {0} × {0} matrix, and the largest allowed is {1} × {1}", side,
                                   largest_matrix);
    return finding;
  }
  // K_outer has the range of H, and the square root of its condition number.
  const Regression regression(snapshot, Kernel::outer);
  const Vector& eigenvalues = regression.eigenvalues();
  const Index modes =
      std::min(regression.rank(default_cutoff), (eigenvalues.array() > slowest_rate(run)).count());
  const double least = modes > 0 ? eigenvalues[modes - 1] : slowest_rate(run);
  finding.offer(regression.projected_residual(modes) / run.scales.target,
                allowed_speed(run) / std::sqrt(least) + rounding * eigenvalues[0] / least,
                "the distance from f to the projection of y");
  finding.note = fmt::format("rank {}; rms r is {:.2g} of rms y", modes,
                             std::sqrt(2 * snapshot.motion().loss) / run.scales.target);
  return finding;
}

Finding check_residual(Snapshot& snapshot, const RunProperties& run) {
  Finding finding;
  const Problem& problem = snapshot.problem();
  if (problem.orbits) finding.obstacle = needs_neurons;
  if (run.flow.weight_decay > 0 || problem.orbits) return finding;
  const bool takes_rows = problem.train && problem.train->size() <= largest_matrix;
  const Matrix& inputs = takes_rows ? problem.train->inputs : problem.points;
  if (inputs.rows() == 0) {
    finding.obstacle = "the run has no kernel points";
    return finding;
  }
  const Kernels kernels = measure_kernels(Points(inputs, snapshot.workspace().meter.planes()),
                                          snapshot.particles(), snapshot.motion(), run.flow);
  const Coefficients correlations = residual_correlations(snapshot);
  // `weight` bounds the kernel by K, which holds the rates: k ⪯ weight · K / pace.
  const auto measure = [&](Kernel kernel, double weight, bool must_vanish) {
    const Vector eigenvalues = dense::eigenvalues(matrix_of(kernels, kernel) / inputs.rows());
    if (must_vanish && weight > 0) {
      const double norm = std::max(eigenvalues[0], weight * slowest_rate(run));
      const Vector image = evaluate(snapshot, apply_kernel(snapshot, kernel, correlations), inputs);
      finding.offer(rms(image) / (norm * run.scales.target),
                    allowed_speed(run) * std::sqrt(weight / norm) + rounding,
                    fmt::format("|{0} r| / (|{0}| |y|)", name(kernel)));
    }
    return rank_of(eigenvalues, default_cutoff);
  };
  const double squared_reach = snapshot.particles().inner().rowwise().squaredNorm().maxCoeff();
  const Index tangent = measure(Kernel::tangent, run.flow.pace(), true);
  const Index rkhs = measure(Kernel::rkhs, squared_reach > 1e-140 ? squared_reach : 0, run.flow.trains_outer);
  finding.note = fmt::format("rank K - rank H = {} - {} = {} on {} {}", tangent, rkhs, tangent - rkhs,
                             inputs.rows(), takes_rows ? "rows" : "kernel points");
  if (!run.flow.trains_outer) finding.note += "; K r only, as the outer layer is frozen";
  return finding;
}

Finding check_ridge(Snapshot& snapshot, const RunProperties& run) {
  Finding finding;
  const double decay = run.flow.weight_decay;
  if (decay == 0 || !(run.flow.trains_outer || run.flow.activation.is_homogeneous())) return finding;
  const Problem& problem = snapshot.problem();
  if (problem.orbits && !run.flow.trains_outer) finding.obstacle = needs_neurons;
  if (!finding.obstacle.empty()) return finding;
  const Kernel kernel = learned_kernel(run.flow);
  const Index side = Regression::side(problem, kernel);
  const bool solves = loss_function(run.flow.loss).is_quadratic && side > 0 && side <= largest_matrix;

  Coefficients formula;
  if (solves) {
    const Regression regression(snapshot, kernel);
    formula = regression.fit(decay, default_cutoff);
    finding.note = fmt::format("{} has rank {}", name(kernel), regression.rank(default_cutoff));
  } else {
    formula = apply_kernel(snapshot, kernel, residual_correlations(snapshot));
    formula.outer /= decay;
    formula.inner /= decay;
    finding.note = fmt::format("as κ f = {} r, which is equivalent and needs no matrix", name(kernel));
  }
  // At a temperature the terms of f, and so their rounding, can be far larger than the target.
  const double size =
      std::max(1.0, second_moment(snapshot.particles()) * run.scales.input / run.scales.target);
  // `gain` is the most that a unit of speed can move the formula from f.
  const auto compare = [&](const Matrix& inputs, double gain, const char* where) {
    const Vector gap =
        evaluate(snapshot, formula, inputs) - function_of(problem, snapshot.particles(), inputs);
    const double value = rms(gap) / run.scales.target;
    finding.offer(value,
                  allowed_speed(run) * gain + rounding * (size + kernel_bound(snapshot, inputs) / decay),
                  fmt::format("the distance from f to the ridge formula {}", where));
    finding.note += fmt::format("; {:.2g} {}", value, where);
  };
  if (solves && problem.train) compare(problem.train->inputs, 0.5 / std::sqrt(decay), "on the rows");
  const Matrix unseen = unseen_inputs(problem);
  compare(unseen, std::sqrt(kernel_bound(snapshot, unseen)) / decay, "at unseen inputs");
  return finding;
}

}  // namespace rhoflow
