#include "models/two_layer/checks/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "models/two_layer/optimum/duality.hpp"
#include "models/two_layer/optimum/peak_bound.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// A fall of J, or a value of |Φ|, is negligible below this fraction of the most that it could be.
constexpr double negligible = 1e-3;
constexpr Index largest_dimension = 2048;

// The loss of the best constant, which an offset in y does not inflate. A constant y is measured by its size.
double loss_of_mean(const Problem& problem, const Scales& scales) {
  const double spread =
      problem.train ? rms(problem.train->targets.array() - problem.train->targets.mean()) : 0;
  return std::pow(spread > 1e-12 * scales.target ? spread : scales.target, 2) / 2;
}

// The least rms of x·e over unit e; 0 if that is lost in rounding, or too costly to compute.
double weakest_input(const Problem& problem) {
  if (!problem.train) return 1;
  const Matrix& inputs = problem.train->inputs;
  if (inputs.cols() > largest_dimension) return 0;
  Matrix moments = Matrix::Zero(inputs.cols(), inputs.cols());
  dense::add_gram(inputs, moments, 1 / static_cast<double>(inputs.rows()));
  const Vector eigenvalues = dense::eigenvalues(std::move(moments));
  return std::sqrt(std::max(eigenvalues.minCoeff() - 1e-14 * eigenvalues[0], 0.0));
}

// Whether max |Φ| = `peak` proves that J is near its minimum. Being within the margin of κ does not: the
// margin grows with offsets in x and y, and can exceed κ itself.
bool is_conclusive(double peak, Snapshot& last, const RunProperties& run) {
  const Motion& motion = last.motion();
  const Particles& particles = last.particles();
  const double decay = run.flow.weight_decay, penalty = run.flow.penalty(particles);
  const double objective = motion.loss + penalty;
  if (decay > 0) {
    // By convexity this bounds J − min J, since the minimiser's Σ μ |θ| |Θ| is at most J/κ.
    const double gap = penalty - particles.mass().cwiseProduct(particles.outer()).dot(motion.potentials) +
                       std::max(peak / decay - 1, 0.0) * objective;
    return gap <= negligible * objective;
  }
  // Without weight decay, either J must be near its lower bound of 0, or the residual must be orthogonal to
  // the inputs even in their weakest direction.
  return objective <= negligible * negligible * loss_of_mean(last.problem(), run.scales) ||
         peak <= negligible * std::sqrt(2 * motion.loss) * weakest_input(last.problem());
}

// Makes the peak exact if a proof is cheap, and with weight decay bounds J − J* by duality. Returns J.
double bound_peak(Verification& result, Snapshot& last) {
  constexpr double most_work = 3e9, most_numbers = 2e6;
  const Problem& problem = last.problem();
  if (product(problem.train->inputs.size()) > most_numbers) return 0;
  const Arrangement arrangement(problem.train->inputs, slopes_of(problem.flow.activation));
  const Vector& residual = last.motion().residual;
  const PeakBound bounds(arrangement, residual);
  const double rows = product(residual.size()), threshold = rows * result.peak.value * (1 + 1e-10);
  PeakBound::Proof proof{.is_complete = false};
  if (bounds.forecast(threshold, most_work).work < most_work)
    proof = bounds.by_branching(threshold, [](double work) { return work > 2 * most_work; });
  if (proof.is_complete && !result.peak.is_exact) {
    result.peak.is_exact = true;
    for (const UnitNeuron& found : local_maxima(arrangement, residual, proof.above, 0, 0)) {
      if (found.value / rows > result.peak.value) result.peak = {found.value / rows, found.direction, true};
    }
  }
  if (problem.flow.weight_decay == 0) return 0;
  const double objective = Attained(problem, last.particles()).objective;
  const double least =
      dual_bound(problem, residual, proof.is_complete ? proof.bound : bounds.by_relaxation());
  result.excess = std::nextafter(objective - least, HUGE_VAL);
  return objective;
}

}  // namespace

// Over all widths J is convex in the signed measure, and a new particle at e lowers it if |Φ(e)| > κ.
void conclude(Verification& result, Snapshot& last, const RunProperties& run) {
  const double decay = run.flow.weight_decay;
  // A state that only meets the threshold of rest leaves about this much uncertainty in Φ.
  const double margin = 100 * run.stationary_tolerance * run.scales.target * run.scales.input;
  const std::string bound = fmt::format("κ = {:g} by more than {:.2g}", decay, margin);
  // The bound is worth its cost at rest, and for a network that is only stored, as that of `optimum` is.
  const bool is_worth_bounding = decay > 0
                                     ? run.is_at_rest || run.times.size() == 1
                                     : run.is_at_rest && !result.peak.is_exact && result.peak.value <= margin;
  const double objective = is_worth_bounding && has_dual(last.problem()) ? bound_peak(result, last) : 0;
  if (!run.flow.trains_both()) {
    result.conclusion = "With a layer frozen, this says nothing about the minimum.";
  } else if (!run.flow.activation.is_homogeneous()) {
    result.conclusion =
        "The activation is not homogeneous, so Φ on the unit sphere says nothing about the minimum.";
  } else if (run.flow.spherical && decay > 0) {
    result.conclusion = "With weight decay on θ alone, this says nothing about the minimum.";
  } else if (run.flow.temperature > 0 || run.flow.path_penalty > 0) {
    result.conclusion = "With a temperature or a path penalty, this says nothing about the minimum.";
  } else if (loss_function(run.flow.loss).falls_for_ever && decay == 0) {
    result.conclusion = "Without weight decay the logistic loss may have no minimum.";
  } else if (result.peak.value > decay + margin) {
    result.is_global_minimum = false;
    result.conclusion = fmt::format(
        "It exceeds κ = {:g}, so a particle in that direction would lower J: this is not a global minimum.",
        decay);
  } else if (result.excess <= (run.is_at_rest ? negligible : negligible * negligible) * objective) {
    result.is_global_minimum = true;
    result.conclusion = "This is a global minimum over all widths, to within a small excess.";
  } else if (!run.is_at_rest) {
    result.conclusion = fmt::format("It does not exceed {}, but the frame is not stationary.", bound);
  } else if (!is_conclusive(result.peak.value, last, run)) {
    result.conclusion = fmt::format(
        "It does not exceed {}, but that margin is too wide here to say anything about the minimum.", bound);
  } else if (result.peak.is_exact) {
    result.is_global_minimum = true;
    result.conclusion = fmt::format(
        "No direction exceeds {}: to that accuracy, this is a global minimum over all widths.", bound);
  } else {
    result.conclusion =
        fmt::format("No direction found exceeds {}, which suggests a global minimum but proves none.", bound);
  }
  if (std::isnan(result.excess)) return;
  // The factor keeps the printed digits from rounding the bound down.
  result.conclusion +=
      fmt::format(" J = {:.7g} is proved to be at most {:.3g} above the least J of any width.", objective,
                  1.005 * result.excess);
}

}  // namespace rhoflow
