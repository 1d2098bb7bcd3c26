#include "solvers/two_layer/particle_system.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/scope.hpp"
#include "models/two_layer/field/device/device_field.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/field/sampled.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/size.hpp"
#include "solvers/forwarding.hpp"
#include "solvers/two_layer/device_system.hpp"
#include "solvers/two_layer/thermal_noise.hpp"

namespace rhoflow {
namespace {

template <class State>
class SystemSolver : public WithSystem<Solver> {
 public:
  SystemSolver(ParticleTraits<State>& system, std::unique_ptr<AnySystem> owner,
               std::unique_ptr<Stepper> stepper)
      : WithSystem(std::move(owner), std::move(stepper)), system_(system) {}

  const Particles& particles() override { return system_.particles_at(WithSystem::state()); }
  const Vector& state() override { return particles().weights(); }
  Vector state_at(double time) override { return system_.particles_at(WithSystem::state_at(time)).weights(); }

 private:
  ParticleTraits<State>& system_;
};

std::unique_ptr<Field> field_for(const Problem& problem, const SolverSettings& settings) {
  if (settings.precision == Precision::single)
    return make_sampled_field(problem.train.value(), problem.flow, settings.precision);
  if (!takes_orbit_field(problem) || uses_gpu(problem) || settings.step > 0 || settings.until == 0)
    return make_field(problem);
  // A relative error δ in the velocity accumulates to δ ω t, so the field's series are cut at tolerance/(ω
  // t). The companion has another tolerance, so the measured error includes this truncation.
  return make_orbit_field(problem,
                          settings.tolerance / std::max(100.0, problem.scales().rate() * settings.until));
}

template <class State, class Make>
std::unique_ptr<Solver> solver_of(std::unique_ptr<ParticleTraits<State>> owner, const Make& make) {
  ParticleTraits<State>& system = *owner;
  auto stepper = make(system);
  return std::make_unique<SystemSolver<State>>(system, std::move(owner), std::move(stepper));
}

}  // namespace

TimeScales time_scales_of(const Problem& problem, double second_moment) {
  const Scales scales = problem.scales();
  const Flow& flow = problem.flow;
  const double plain =
      scales.target * scales.input + scales.input * scales.input * second_moment + flow.weight_decay;
  return {(flow.trains_both() ? std::max(flow.inner_rate, flow.outer_rate) : flow.pace()) * plain,
          scales.rate()};
}

TimeScales time_scales_of(const Problem& problem, ParticleView particles) {
  return time_scales_of(problem, second_moment(particles));
}

void place_at(const Problem& problem, const Vector& state, Particles& particles) {
  particles.weights() = state;
  if (problem.flow.spherical) particles.weights() = retracted(problem.start, std::move(particles.weights()));
}

ParticleSystem::ParticleSystem(const Problem& problem, Particles particles, const SolverSettings& settings)
    : ParticleTraits(problem, std::move(particles), settings.training),
      precision_(settings.precision),
      field_(field_for(problem, settings)),
      seed_(settings.training.seed) {}

double ParticleSystem::velocity(const Vector& state, Vector& out) {
  if (!problem_.flow.spherical) return field_->velocity(particles_.with(state), problem_.flow, out);
  // A stepper's state drifts off the spheres. The velocity is taken at its radial projection and scaled by
  // the ratio of the radii. The direction then turns at the right rate, whatever the drift.
  const Vector on_spheres = retracted(problem_.start, state);
  const double loss = field_->velocity(particles_.with(on_spheres), problem_.flow, out);
  for (Index j = 0, dim = particles_.dim(); j < particles_.count(); ++j) {
    if (const double radius = inner_norm(problem_.start, j); radius > 0)
      out.segment(j * dim, dim) *= inner_norm(particles_.with(state), j) / radius;
  }
  return loss;
}

double ParticleSystem::batch_velocity(Index step, const Vector& state, Vector& out) {
  if (!batch_field_) {
    batch_field_ = cuda::in_use() ? make_batch_field_on_device(batch_, problem_.flow)
                                  : make_sampled_field(batch_, problem_.flow, precision_);
  }
  batch_ = batches_.of_step(step);
  return batch_field_->velocity(particles_.with(state), problem_.flow, out);
}

void ParticleSystem::apply_rates(Vector& velocity, bool divides) const {
  const auto apply = [&](auto layer, double rate) { divides ? layer /= rate : layer *= rate; };
  apply(velocity.head(velocity.size() - particles_.count()), problem_.flow.inner_rate);
  apply(velocity.tail(particles_.count()), problem_.flow.outer_rate);
}

void ParticleSystem::amend_step(Index step, double size, const Vector& state, Vector& change) const {
  if (problem_.flow.temperature > 0) add_thermal_noise(problem_, seed_, step, size, change);
  if (problem_.flow.spherical)
    project_on_tangents(particles_.with(state),
                        MatrixSpan(change.data(), particles_.count(), particles_.dim()));
}

void ParticleSystem::constrain(Vector& state) const {
  if (problem_.flow.spherical) state = retracted(problem_.start, state);
}

double ParticleSystem::length(const Vector& change) const {
  return std::sqrt(second_moment(particles_.with(change)));
}

double ParticleSystem::error_norm(const Vector& state, const Vector& error, double loss) const {
  return norm_(particles_.with(state), error, loss);
}

TimeScales ParticleSystem::time_scales(const Vector& state) const {
  return time_scales_of(problem_, particles_.with(state));
}

std::unique_ptr<Solver> solve_as_system(const Problem& problem, const SolverSettings& settings,
                                        const Particles& particles,
                                        const std::function<std::unique_ptr<Stepper>(AnySystem&)>& make) {
  if (!has_device_system(problem)) return solve_on_host(problem, settings, particles, make);
  return solver_of<cuda::Array>(make_device_system(problem, particles, settings.training), make);
}

std::unique_ptr<Solver> solve_on_host(const Problem& problem, const SolverSettings& settings,
                                      const Particles& particles,
                                      const std::function<std::unique_ptr<Stepper>(System&)>& make) {
  return solver_of<Vector>(std::make_unique<ParticleSystem>(problem, particles, settings), make);
}

}  // namespace rhoflow
