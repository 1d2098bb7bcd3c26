#include "models/two_layer/optimum/duality.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "loss/loss.hpp"
#include "support/cancel.hpp"

namespace rhoflow {
namespace {

// Sums are taken in the widest type, whose rounding is allowed for whatever it is.
using Wide = long double;
using WideVector = Eigen::Matrix<Wide, Eigen::Dynamic, 1>;

// The relative error of a result that takes this many operations, with room for the library's functions.
Wide rounding(Index operations) {
  return static_cast<Wide>(operations + 16) * std::numeric_limits<Wide>::epsilon();
}

double rounded_up(Wide value) {
  return value == 0 ? 0 : std::nextafter(static_cast<double>(value), HUGE_VAL);
}

Wide entropy(Wide p) {
  return p > 0 && p < 1 ? -p * std::log(p) - (1 - p) * std::log1p(-p) : 0;
}

}  // namespace

bool has_dual(const Problem& problem) {
  const Flow& flow = problem.flow;
  return problem.train && flow.activation.is_homogeneous() && flow.trains_both() && !flow.spherical &&
         flow.temperature == 0 && flow.path_penalty == 0 &&
         (loss_function(flow.loss).is_quadratic || flow.loss == loss_named("logistic"));
}

double dual_bound(const Problem& problem, const Vector& weights, double peak) {
  if (!(peak > 0) && problem.flow.weight_decay == 0) return 0;
  const WideVector w = weights.cast<Wide>(), y = problem.train->targets.cast<Wide>();
  const auto rows = static_cast<Wide>(w.size());
  const Wide error = rounding(w.size()), overlap = w.dot(y) - error * w.cwiseAbs().dot(y.cwiseAbs());
  // The largest multiple of the weights that is feasible.
  const Wide most = rows * problem.flow.weight_decay / peak * (1 - error);
  Wide bound = 0;
  if (problem.flow.weight_decay == 0) {
    bound = overlap / peak;
  } else if (loss_function(problem.flow.loss).is_quadratic) {
    const Wide square = w.squaredNorm() * (1 + error);
    const Wide scale = overlap > 0 ? std::min(overlap / square, most) : 0;
    bound = scale * (overlap - scale * square / 2) / rows;
  } else {
    for (const Wide weight : w) bound += entropy(std::min<Wide>(most, 1) * std::abs(weight)) / rows;
    // The entropy is steep near 1, where the rounding of its argument counts in absolute terms.
    bound -= 64 * rounding(0) * w.cwiseAbs().mean();
  }
  return std::max(-rounded_up(-bound * (1 - error)), 0.0);
}

Attained::Attained(const Problem& problem, const Particles& particles) {
  const Sample& sample = *problem.train;
  const Wide error = rounding(particles.count() + particles.dim()), leak = problem.flow.activation.leak;
  const auto inputs = sample.inputs.cast<Wide>().eval();
  WideVector function = WideVector::Zero(sample.size());
  Wide wide_norm = 0, squares = 0;
  for (Index j = 0; j < particles.count(); ++j) {
    check_cancelled();
    const WideVector inner = particles.inner().row(j).cast<Wide>(), heights = inputs * inner;
    const Wide mass = particles.mass()[j], outer = particles.outer()[j];
    function += mass * outer * (heights.array() > 0).select(heights, leak * heights);
    wide_norm += mass * std::abs(outer) * inner.norm();
    squares += mass * (outer * outer + inner.squaredNorm());
  }
  norm = rounded_up(wide_norm * (1 + error));

  Wide loss = 0, margin = HUGE_VAL;
  misfits.resize(sample.size());
  for (Index i = 0; i < sample.size(); ++i) {
    const Wide y = sample.targets[i];
    const Wide doubt = error * std::max<Wide>(std::abs(leak), 1) * wide_norm * inputs.row(i).norm();
    const Wide misfit = std::abs(y - function[i]) + doubt, own_margin = y * function[i] - doubt;
    misfits[i] = rounded_up(misfit);
    margin = std::min(margin, own_margin);
    loss += loss_function(problem.flow.loss).is_quadratic
                ? misfit * misfit / 2
                : std::max<Wide>(-own_margin, 0) + std::log1p(std::exp(-std::abs(own_margin)));
  }
  least_margin = -rounded_up(-margin);
  objective = rounded_up((loss / static_cast<Wide>(sample.size()) + problem.flow.weight_decay * squares / 2) *
                         (1 + error + rounding(sample.size())));
}

}  // namespace rhoflow
