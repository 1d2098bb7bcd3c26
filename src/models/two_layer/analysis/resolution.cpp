#include "models/two_layer/analysis/resolution.hpp"

#include <algorithm>
#include <cmath>

#include "data/conditioning.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/field.hpp"

namespace rhoflow {
namespace {

// Relative to the target's standard deviation. With a smaller residual, no slow mode can change f by more.
constexpr double negligible_residual = 1e-5;

// For tiny particles a smooth σ is linear up to rounding, so a force that comes from its nonlinear terms is
// lost. This detects such a force by evaluating Φ in the same directions at full size.
bool is_too_small_to_feel(const Problem& problem, const Particles& particles, double residual) {
  constexpr double nearly_linear = 0.05, real_pull = 1e-6;
  const Communicator& ranks = ranks_of(particles);
  const double size = ranks.max(particles.inner().rowwise().norm().maxCoeff()) * problem.scales().input;
  if (size == 0 || size > nearly_linear) return false;
  const Matrix directions = joined(particles).inner() / size;
  return make_field(problem)->potential(particles, directions).cwiseAbs().maxCoeff() > real_pull * residual;
}

}  // namespace

double stiffest_rate(const Problem& problem, ParticleView particles) {
  const Flow& flow = problem.flow;
  const Scales scales = problem.scales();
  const double square = scales.input * scales.input;
  const double of_inner = integral(particles, particles.outer().cwiseAbs2()) * square;
  double of_outer = integral(particles, particles.inner().rowwise().squaredNorm()) * square;
  // A smooth σ may saturate, or be far from 0 at 0.
  if (!flow.activation.is_homogeneous()) of_outer = std::max(of_outer, total_mass(particles));
  return (flow.trains_inner ? flow.inner_rate * (of_inner + flow.weight_decay) : 0) +
         (flow.trains_outer ? flow.outer_rate * (of_outer + flow.weight_decay) : 0) +
         (flow.trains_both() ? scales.rate() : 0);
}

std::optional<std::string> hidden_motion(const Problem& problem, const Particles& particles,
                                         double slowest_share) {
  const Flow& flow = problem.flow;
  if (!problem.train) return std::nullopt;
  // With weight decay every mode relaxes at least at its rate, so none is too slow if that rate is resolved.
  if (!flow.spherical && flow.pace() * flow.weight_decay > slowest_share * stiffest_rate(problem, particles))
    return std::nullopt;
  const Vector& targets = problem.train->targets;
  const Vector residual = misfit_of(flow, *problem.train, particles).residual;
  const double spread = (targets.array() - targets.mean()).matrix().norm();
  if (residual.norm() <= negligible_residual * (spread > 0 ? spread : targets.norm())) return std::nullopt;

  if (least_share_of_rates(problem.train->inputs) < slowest_share) {
    return "the inputs' offsets or scales make some modes too slow for double precision; set "
           "data.standardize = true";
  }
  if (flow.trains_inner && !flow.activation.is_homogeneous() &&
      is_too_small_to_feel(problem, particles, residual.norm() / std::sqrt(residual.size()))) {
    return "the particles are too small for double precision to show the pull on them; raise particles.scale";
  }
  return std::nullopt;
}

}  // namespace rhoflow
