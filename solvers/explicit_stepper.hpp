#pragma once

#include "solvers/states.hpp"
#include "solvers/stepper.hpp"

namespace rhoflow {

/// What the methods that evaluate the velocity share: the accepted state, with its velocity and loss. The
/// system must outlive it.
template <class State, class Interface = Stepper>
class ExplicitStepper : public Interface {
 public:
  const Vector& state() override { return on_host(state_, host_copy_); }
  const Statistics& statistics() const override { return statistics_; }

  void serialise(Archive& archive) override {
    statistics_.serialise(archive);
    serialise_state(archive, "weights", state_);
    serialise_state(archive, "velocity", velocity_);
  }

 protected:
  ExplicitStepper(SystemOn<State>& system, const Vector& state, const Statistics& from)
      : system_(system), state_(state), statistics_(from) {
    statistics_.loss = system_.velocity(state_, velocity_);
    statistics_.speed = system_.speed(velocity_);
  }

  void evaluate(const State& state, State& velocity) {
    trial_loss_ = system_.velocity(state, velocity);
    ++trial_evaluations_;
  }

  /// Call first. Evaluations are counted only when an attempt ends, so that a cancelled one changes nothing.
  void begin_attempt() { trial_evaluations_ = 0; }
  void reject() { count_attempt(); }

  /// Makes `trial_` the state. It must be the last state given to evaluate(), with `trial_velocity_` as
  /// output.
  void accept(double size, double end) { accept(size, end, system_.speed(trial_velocity_)); }
  void accept(double size, double end, double speed) {
    state_.swap(trial_);
    velocity_.swap(trial_velocity_);
    statistics_.accept(size, end);
    count_attempt();
    statistics_.loss = trial_loss_;
    statistics_.speed = speed;
  }

  SystemOn<State>& system_;
  State state_, velocity_, trial_, trial_velocity_;
  Statistics statistics_;
  double trial_loss_ = 0;

 private:
  void count_attempt() {
    statistics_.evaluations += trial_evaluations_;
    statistics_.work += static_cast<double>(trial_evaluations_);
  }

  Index trial_evaluations_ = 0;
  Vector host_copy_;
};

}  // namespace rhoflow
