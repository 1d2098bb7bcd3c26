#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/explicit_stepper.hpp"
#include "solvers/step_size.hpp"

namespace rhoflow {

/// An explicit method with an error estimate.
class AdaptiveStepper : public Stepper {
 public:
  /// The last attempt's estimate of the spectral radius of the velocity's Jacobian; 0 or NaN without one.
  virtual double stiffness() const = 0;
  /// The size of that attempt's step, also if it was rejected.
  virtual double attempted_step() const = 0;
};

/// The error control and dense output that the adaptive explicit methods share.
template <class State>
class ControlledStepper : public ExplicitStepper<State, AdaptiveStepper> {
  using Base = ExplicitStepper<State, AdaptiveStepper>;

 public:
  double stiffness() const override { return stiffness_; }
  double attempted_step() const override { return attempted_step_; }

  // Every call passes the same pattern, so it is copied to the device only once.
  void shake(const Vector& pattern, double amount) override {
    if (pattern_.size() == 0) pattern_ = State(pattern);
    state_ += amount * pattern_.cwiseProduct(state_);
  }

  void serialise(Archive& archive) override {
    Base::serialise(archive);
    step_size_.serialise(archive);
    archive("earliest_time", earliest_time_);
    if (earliest_time() == statistics_.time) return;
    serialise_state(archive, "earlier_weights", trial_);
    serialise_state(archive, "earlier_velocity", trial_velocity_);
    has_midpoint_offset_ = archive.restoring() || has_midpoint_offset_;
    has_defects_ = has_defects_ && !archive.restoring();
    if (order_of_output() > 3) serialise_state(archive, "bulge", midpoint_offset());
  }

  bool has_dense_output() const override { return true; }
  double earliest_time() const override { return std::min(earliest_time_, statistics_.time); }

  // Hermite's cubic through both ends of the step, plus s² (1 − s)² (A + B (s − ½)) for dopri5, where s is
  // the fraction of the step. A weight that does not move is returned bit for bit.
  Vector state_at(double time) override {
    if (time >= statistics_.time) return this->state();
    const double share = (time - earliest_time_) / (statistics_.time - earliest_time_);
    // The quartic needs no more evaluations, and is accurate enough for a companion.
    State between = order_of_output() > 3 && settings_.looseness == 1 ? quintic_at(share) : quartic_at(share);
    Vector copy;
    return on_host(between, copy);
  }

 protected:
  using Base::state_, Base::statistics_, Base::system_, Base::trial_, Base::trial_loss_,
      Base::trial_velocity_, Base::velocity_;

  ControlledStepper(SystemOn<State>& system, const StepSettings& settings, const Vector& state,
                    const Statistics& from)
      : Base(system, state, from),
        step_size_(system.time_scales(state_), from, settings.looseness),
        settings_(settings) {}

  void begin_attempt() {
    Base::begin_attempt();
    earliest_time_ = HUGE_VAL;
    has_midpoint_offset_ = has_defects_ = false;
  }
  /// The next step will be `factor` times as long. After an accepted step, `trial_` and `trial_velocity_`
  /// hold its start, for interpolation.
  void end_attempt(const Step& step, bool is_accepted, double factor) {
    step_size_.adjust(step, factor);
    attempted_step_ = step.size;
    if (!is_accepted) return Base::reject();
    earliest_time_ = statistics_.time;
    Base::accept(step.size, step.end);
  }

  /// The order of the free interpolant: 4 if find_middle() can compute the last step's midpoint from its
  /// stages, and otherwise 3.
  virtual int order_of_output() const { return 3; }
  virtual void find_middle(State& /*middle*/) {}

  /// In a run to rest the tolerance falls with the speed. At its stability limit an explicit method leaves
  /// stiff modes oscillating at about the tolerance, so the speed would otherwise level off above the
  /// threshold.
  double tolerance() const {
    if (settings_.stationary_tolerance == 0) return settings_.tolerance;
    const double settling =
        std::max(statistics_.speed / system_.speed_scale(), settings_.stationary_tolerance);
    return std::min(settings_.tolerance, settings_.looseness * settling / 100);
  }

  /// The trial's estimated error over the tolerance; infinite if the trial is not finite.
  double error_ratio(const State& estimate) const {
    return std::isfinite(trial_loss_) ? system_.error_norm(state_, estimate, statistics_.loss) / tolerance()
                                      : HUGE_VAL;
  }

  double length(const State& change) const { return system_.length(change); }

  StepSize step_size_;
  double stiffness_ = 0;

 private:
  State cubic_at(double share) const {
    const double rest = 1 - share, size = statistics_.step;
    const State change = state_ - trial_;
    return trial_ + share * share * (1 + 2 * rest) * change + size * share * rest * rest * trial_velocity_ -
           size * share * share * rest * velocity_;
  }

  State quartic_at(double share) {
    State between = cubic_at(share);
    if (order_of_output() > 3) between += std::pow(4 * share * (1 - share), 2) * midpoint_offset();
    return between;
  }

  // The quartic's error is about the tolerance, and the step's far less. Evaluating the velocity on the
  // quartic at s = 0.1 and 0.9 gives a quintic of the step's own order (the bootstrapping of Enright,
  // Jackson, Nørsett and Thomsen, 1986).
  State quintic_at(double share) {
    constexpr double near = 0.1, rest = 1 - near, bump = near * near * rest * rest,
                     rise = 2 * near * rest * (rest - near);
    if (!has_defects_) {
      const double size = statistics_.step;
      const State change = state_ - trial_;
      for (const double at : {near, rest}) {
        State velocity;
        system_.velocity(quartic_at(at), velocity);
        (at == near ? early_defect_ : late_defect_) = size * velocity - 6 * at * (1 - at) * change -
                                                      size * (1 - at) * (1 - 3 * at) * trial_velocity_ -
                                                      size * at * (3 * at - 2) * velocity_;
      }
      has_defects_ = true;
    }
    const double even = 1 / (2 * rise), odd = (share - 0.5) / (2 * (bump + rise * (near - 0.5)));
    const double weight = std::pow(share * (1 - share), 2);
    State between = cubic_at(share);
    between += weight * (odd + even) * early_defect_ + weight * (odd - even) * late_defect_;
    return between;
  }

  /// The method's midpoint of the last step, minus the cubic's. It is computed on first use.
  State& midpoint_offset() {
    if (std::exchange(has_midpoint_offset_, true)) return midpoint_offset_;
    midpoint_offset_.resize(state_.size());
    find_middle(midpoint_offset_);
    midpoint_offset_ += -1.0 * cubic_at(0.5);
    return midpoint_offset_;
  }

  StepSettings settings_;
  State pattern_, midpoint_offset_;
  /// h × velocity − d(cubic)/ds, at s = 0.1 and s = 0.9.
  State early_defect_, late_defect_;
  double earliest_time_ = HUGE_VAL;  ///< The start of the last step; infinite once another is attempted.
  double attempted_step_ = 0;
  bool has_midpoint_offset_ = false, has_defects_ = false;
};

}  // namespace rhoflow
