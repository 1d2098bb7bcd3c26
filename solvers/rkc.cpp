#include "solvers/rkc.hpp"

#include <utility>

#include "solvers/chebyshev.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// Rounding errors within a step grow as the square of its stages, so the step is shortened beyond this.
constexpr Index most_stages = 1000;
// Each estimate of ρ costs a few evaluations, and a stale one costs a rejected step.
constexpr Index steps_between_estimates = 25;
// Power iteration approaches ρ from below, so the estimate is multiplied by this. The stages grow as its
// square root, and too small a margin makes steps unstable.
constexpr double radius_margin = 1.2;
// The relative size of the finite difference in the power iteration, if the velocity has jumps. Over a
// shorter distance one jump would look like an enormous derivative; a longer one is less local.
constexpr double nudge_across_kinks = 1e-2;
// The constants of Sommeijer, Shampine and Verwer's code.
constexpr StepControl control{.order = 3, .safety = 0.8, .least = 0.1, .most = 10};

template <class State>
class Rkc : public ControlledStepper<State> {
  using Base = ControlledStepper<State>;
  using Base::state_, Base::statistics_, Base::step_size_, Base::stiffness_, Base::trial_,
      Base::trial_velocity_, Base::velocity_, Base::begin_attempt, Base::end_attempt, Base::error_ratio,
      Base::evaluate, Base::length;

 public:
  Rkc(SystemOn<State>& system, const StepSettings& settings, const Vector& state, const Statistics& from)
      : Base(system, settings, state, from),
        relative_nudge_(system.has_kinks() ? nudge_across_kinks : std::sqrt(rounding_of(system.precision()))),
        stiffest_(Random(0, Purpose::power_iteration, system.first_item()).normal_vector(velocity_.size())) {}

  bool attempt(double limit) override {
    begin_attempt();
    const bool is_stale = steps_to_estimate_ == 0;
    State stiffest = is_stale ? stiffest_ : State();
    const double radius = is_stale ? estimate_radius(stiffest) : stiffness_;
    const double longest = ChebyshevStep::reach(most_stages) / (radius_margin * radius);
    const Step step = step_size_.next(statistics_.time, std::min(limit, statistics_.time + longest));
    if (step.end == statistics_.time) {
      throw SolverFailure("rkc's longest stable step no longer advances the clock; lower solver.until");
    }
    const double error = try_step(step.size, ChebyshevStep::stages_for(step.size * radius_margin * radius));

    // Nothing below can be cancelled.
    const bool accepted = error <= 1;
    stiffness_ = radius;
    if (is_stale) {
      stiffest_.swap(stiffest);
      steps_to_estimate_ = steps_between_estimates;
    }
    // A rejection may be an instability, from a radius that has grown in the steps since its estimate.
    if (accepted) {
      --steps_to_estimate_;
    } else if (steps_to_estimate_ < steps_between_estimates) {
      steps_to_estimate_ = 0;
    }
    end_attempt(step, accepted, control.factor(error));
    return accepted;
  }

  void serialise(Archive& archive) override {
    Base::serialise(archive);
    archive("stiffness", stiffness_);
    serialise_state(archive, "stiffest", stiffest_);
    archive("steps_to_estimate", steps_to_estimate_);
  }

 private:
  double try_step(double size, Index stages) {
    const State& weights = state_;
    chebyshev_.take([this](const State& at, State& velocity) { this->evaluate(at, velocity); }, weights,
                    velocity_, size, stages, trial_);
    evaluate(trial_, trial_velocity_);
    return error_ratio(0.8 * (weights - trial_) + 0.4 * size * (velocity_ + trial_velocity_));
  }

  // Estimates ρ by power iteration on finite differences of the velocity. `direction` is the first guess, and
  // becomes the dominant eigenvector.
  double estimate_radius(State& direction) {
    constexpr int most_iterations = 30;
    const double nudge = relative_nudge_ * length(state_);
    // Mix in the velocity. It is dominated by any mode that has become unstable, which earlier iterations may
    // have removed from `direction`.
    direction /= length(direction);
    if (statistics_.speed > 0) direction += 0.1 / statistics_.speed * velocity_;
    double radius = 0, before = 0;
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      trial_ = state_ + nudge / length(direction) * direction;
      evaluate(trial_, trial_velocity_);
      const double change = length(trial_velocity_ - velocity_);
      // If the weights have decayed until their squares underflow, keep the last estimate.
      if (!std::isnormal(change) || !std::isnormal(nudge)) return std::max(radius, stiffness_);
      const double two_before = std::exchange(before, std::exchange(radius, change / nudge));
      direction = (trial_velocity_ - velocity_) / change;
      if (std::abs(radius - before) <= 0.01 * radius) break;
      // The direction changes sign in each iteration. Across kinks its two sides have different estimates,
      // which then alternate.
      if (std::abs(radius - two_before) <= 0.01 * radius) return std::max(radius, before);
    }
    return radius;
  }

  ChebyshevStepOn<State> chebyshev_;
  double relative_nudge_;
  State stiffest_;
  Index steps_to_estimate_ = 0;
};

}  // namespace

std::unique_ptr<AdaptiveStepper> make_rkc(AnySystem& system, const StepSettings& settings,
                                          const Vector& state, const Statistics& from) {
  return make_on<AdaptiveStepper, Rkc>(system, settings, state, from);
}

}  // namespace rhoflow
