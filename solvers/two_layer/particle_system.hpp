#pragma once

#include <functional>
#include <memory>

#include "model/batches.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "rhoflow/field.hpp"
#include "solvers/system.hpp"
#include "solvers/two_layer/error_norm.hpp"
#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

TimeScales time_scales_of(const Problem& problem, double second_moment);
TimeScales time_scales_of(const Problem& problem, ParticleView particles);

/// Sets the particles' weights from a stepper's state, which is projected on the spheres in a spherical flow.
void place_at(const Problem& problem, const Vector& state, Particles& particles);

/// The part of the two-layer System that is common to the CPU and the GPU. The problem must outlive it.
template <class State>
class ParticleTraits : public SystemOn<State> {
 public:
  const Vector& start() const override { return problem_.start.weights(); }
  double speed_scale() const override { return scales_.speed(); }
  double target_scale() const override { return scales_.target; }
  bool has_kinks() const override { return rhoflow::has_kinks(problem_); }
  bool has_plain_steps() const override { return problem_.flow.temperature == 0 && !problem_.flow.spherical; }
  const Communicator& ranks() const override { return ranks_of(particles_); }
  Index first_item() const override { return particles_.shard().first; }

  /// Valid until the next call.
  const Particles& particles_at(const Vector& state) {
    place_at(problem_, state, particles_);
    return particles_;
  }

 protected:
  /// `particles` gives the masses, and says which are this rank's.
  ParticleTraits(const Problem& problem, Particles particles, const Training& training)
      : problem_(problem),
        scales_(problem.scales()),
        particles_(std::move(particles)),
        norm_(problem),
        batches_(problem, training) {}

  const Problem& problem_;
  Scales scales_;
  Particles particles_;
  ErrorNorm norm_;
  Batches batches_;
  Sample batch_;
};

/// The two-layer flow as a System, whose states are weights.
class ParticleSystem : public ParticleTraits<Vector> {
 public:
  ParticleSystem(const Problem& problem, Particles particles, const SolverSettings& settings);

  Precision precision() const override { return precision_; }
  double velocity(const Vector& state, Vector& out) override;
  double length(const Vector& change) const override;
  double error_norm(const Vector& state, const Vector& error, double loss) const override;
  TimeScales time_scales(const Vector& state) const override;
  double speed(const Vector& velocity) const override {
    return problem_.flow.speed(particles_.with(velocity));
  }
  double batch_velocity(Index step, const Vector& state, Vector& out) override;
  void apply_rates(Vector& velocity, bool divides) const override;
  void amend_step(Index step, double size, const Vector& state, Vector& change) const override;
  void constrain(Vector& state) const override;

 private:
  Precision precision_;
  std::unique_ptr<Field> field_;
  Index seed_;
  std::unique_ptr<Field> batch_field_;  ///< On `batch_`, once there is one.
};

/// A general stepper as a solver of particles, with its state on the GPU if it can be.
std::unique_ptr<Solver> solve_as_system(const Problem& problem, const SolverSettings& settings,
                                        const Particles& particles,
                                        const std::function<std::unique_ptr<Stepper>(AnySystem&)>& make);
/// The same for one whose state must be on the host.
std::unique_ptr<Solver> solve_on_host(const Problem& problem, const SolverSettings& settings,
                                      const Particles& particles,
                                      const std::function<std::unique_ptr<Stepper>(System&)>& make);

}  // namespace rhoflow
