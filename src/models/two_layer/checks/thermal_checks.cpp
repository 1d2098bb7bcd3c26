#include "models/two_layer/checks/thermal_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "activation/activation.hpp"
#include "data/unseen_inputs.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using Array = Eigen::ArrayXd;

constexpr double standard_errors = 5;
// With fewer, the estimated standard errors are unreliable.
constexpr Index fewest_particles = 100;

// Over the particles, weighted by their masses.
struct Mean {
  Mean(const Array& values, const Particles& particles) {
    const Array shares = particles.mass() / particles.mass().sum();
    value = (shares * values).sum();
    variance = (shares * (values - value)).square().sum();
  }
  double value, variance;
};

// Why the run is not in equilibrium, or "". The weights' second moments must not have drifted over the last
// two time scales of weight decay.
std::string unsettled(const RunFile& file, const Particles& last, const RunProperties& run) {
  const double lag = 2 / (run.flow.weight_decay * run.flow.pace()), end = run.times[file.frames() - 1];
  const Index frame = std::ranges::upper_bound(run.times, end - lag) - run.times.begin() - 1;
  if (frame < 0) return fmt::format("the run has not settled: it must last for several times {:.3g}", lag);
  const Particles earlier = file.particles(frame);
  const Array outer = last.outer().cwiseAbs2() - earlier.outer().cwiseAbs2();
  const Array inner = last.inner().rowwise().squaredNorm() - earlier.inner().rowwise().squaredNorm();
  const auto is_noise = [](const Mean& change) {
    return std::abs(change.value) <= (standard_errors - 1) * std::sqrt(change.variance);
  };
  // A reversible process at equilibrium moves no further than free diffusion, whose fourth moment is 3
  // (2Tt)².
  const Array moves = (last.outer() - earlier.outer()).cwiseAbs2() /
                      (2 * run.flow.temperature * run.flow.outer_rate * (end - run.times[frame]));
  if (is_noise({outer, last}) && is_noise({inner, last}) && Mean(moves.square(), last).value <= 3) return "";
  return fmt::format("the run has not settled: its weights have drifted since t = {:g}", run.times[frame]);
}

}  // namespace

ThermalChecks::ThermalChecks(const RunFile& file, Snapshot& last, const RunProperties& run) {
  if (!unmet_hypothesis("equipartition", run).empty()) return;
  const Problem& problem = last.problem();
  const Particles& particles = last.particles();
  const Flow& flow = run.flow;
  // A limit at rest is the Gibbs state itself, with no error from a step.
  const Config keys = file.config();
  const double step = keys.until_stationary() ? 0 : keys.solver.step.value();
  if (step > 0) gibbs.obstacle = unsettled(file, particles, run);
  if (particles.count() < fewest_particles)
    gibbs.obstacle = fmt::format("it needs {} particles or more", fewest_particles);
  equipartition.obstacle = gibbs.obstacle;
  if (!gibbs.obstacle.empty()) return;

  const double decay = flow.weight_decay, temperature = flow.temperature, dim = product(particles.dim());
  const Motion& motion = last.motion();
  const Array force = motion.potentials - decay * particles.outer();
  const Matrix forces = particles.outer().asDiagonal() * motion.gradients - decay * particles.inner();
  // A step of length h leaves the mean of w² as it is if −w·v − h v²/2 has the mean T, for the force v.
  const Array outer = -force * (particles.outer().array() + step * flow.outer_rate / 2 * force) / temperature;
  const Array inner =
      -forces.cwiseProduct(particles.inner() + step * flow.inner_rate / 2 * forces).rowwise().sum() /
      temperature;

  // The particles are not independent: the noise in f moves all their forces together. If scaling the weights
  // changes f by δf, that adds at most E δf²/(mT) to the variance.
  constexpr double stretch = 1e-4;
  const Matrix inputs =
      problem.train ? Matrix(problem.train->inputs.topRows(std::min<Index>(problem.train->size(), 512)))
                    : unseen_inputs(problem);
  Particles stretched = particles;
  stretched.inner() *= 1 + stretch;
  const Vector by_outer = network(particles, inputs, flow.activation);
  const Vector by_inner = (network(stretched, inputs, flow.activation) - by_outer) / stretch;
  const double coupling = step == 0 ? 0
                                    : particles.mass().squaredNorm() / std::pow(particles.mass().sum(), 3) /
                                          product(inputs.rows(), temperature);
  const auto compare = [&](double of_outer, double of_inner, const char* subject) {
    const Mean mean(of_outer * (outer - 1) + of_inner * (inner - dim), particles);
    const double shared = coupling * (of_outer * by_outer + of_inner * by_inner).squaredNorm();
    equipartition.offer(std::abs(mean.value), standard_errors * std::sqrt(mean.variance + shared), subject);
  };
  if (flow.trains_outer) compare(1, 0, "the relative error of the temperature of θ");
  if (flow.trains_inner) compare(0, 1 / dim, "the relative error of the temperature of Θ");
  if (flow.trains_both()) compare(1 / dim, -1 / dim, "the error of the balance between the layers");

  // Each particle also feels its own share of f, and Euler's steps widen the law by about h times its rates.
  const Array standard = force / std::sqrt(decay * temperature);
  double own_share = 0;
  for (Index j = 0; j < particles.count(); ++j)
    own_share += std::pow(particles.mass()[j], 2) *
                 activations(flow.activation, particles.inner().row(j), inputs).squaredNorm();
  const double slope =
      flow.trains_inner ? Mean(motion.gradients.rowwise().squaredNorm(), particles).value : 0;
  const double bias = step == 0 ? 0
                                : 2 * own_share / product(particles.mass().sum(), inputs.rows(), decay) +
                                      step * (flow.outer_rate * decay + flow.inner_rate * slope / decay);
  // A normal z has E cos(kz) = exp(−k²/2). This is bounded, so a few large particles cannot swamp it.
  const double error = standard_errors * particles.mass().norm() / particles.mass().sum();
  for (const double k : {1.0, 2.0}) {
    const double expected = std::exp(-k * k / 2), deviation = (1 - expected * expected) / std::sqrt(2);
    gibbs.offer(std::abs(Mean((k * standard).cos(), particles).value - expected),
                deviation * error + k * k / 2 * expected * bias,
                "the departure of θ − Φ/κ from its normal law");
  }
}

}  // namespace rhoflow
