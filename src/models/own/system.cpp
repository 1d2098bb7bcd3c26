// A caller's model, as the general steppers see it.
#include <cmath>

#include "model/batches.hpp"
#include "model/thermal_noise.hpp"
#include "models/own/setup.hpp"

namespace rhoflow::own {
namespace {

class OwnSystem : public System {
 public:
  OwnSystem(const Setup& setup, const Training& training, bool may_overshoot)
      : setup_(setup),
        batches_(setup.data(), training),
        seed_(training.seed),
        may_overshoot_(may_overshoot),
        first_moment_(std::pow(setup.length(setup.start), 2)) {}

  const Vector& start() const override { return setup_.start; }

  double velocity(const Vector& state, Vector& out) override {
    return state.allFinite() ? velocity_from(setup_.pull(state), state, out) : diverged(state, out);
  }

  double batch_velocity(Index step, const Vector& state, Vector& out) override {
    if (!state.allFinite()) return diverged(state, out);
    const Sample batch = batches_.of_step(step);
    return velocity_from(setup_.calls().pull(setup_.particles(state), setup_.mass, batch, setup_.flow().loss),
                         state, out);
  }

  double length(const Vector& change) const override { return setup_.length(change); }

  // The error of particle j is relative to √(|w_j|² + s²), where s is the rms of |w| at the start or now,
  // whichever is smaller. If the start is 0, s = 1e-3.
  double error_norm(const Vector& state, const Vector& error, double /*loss*/) const override {
    // The error of f is about this many times that of one step.
    constexpr double margin = 5;
    const double first = first_moment_ > 0 ? first_moment_ : 1e-6;
    const double now = std::pow(length(state), 2);
    const double typical = first_moment_ > 0 ? std::clamp(now, 1e-30 * first, first) : first;
    const double norm = std::sqrt((setup_.particles(error).rowwise().squaredNorm().array() /
                                   (setup_.particles(state).rowwise().squaredNorm().array() + typical))
                                      .mean());
    return std::isfinite(norm) ? margin * norm : HUGE_VAL;
  }

  TimeScales time_scales(const Vector& /*state*/) const override {
    const double rate = setup_.traits.scales.rate();
    return {2 * rate + setup_.flow().weight_decay, rate};
  }
  double speed_scale() const override { return setup_.traits.scales.speed(); }
  double target_scale() const override { return setup_.traits.scales.target; }
  bool has_kinks() const override { return setup_.traits.has_kinks; }
  bool has_plain_steps() const override { return setup_.flow().temperature == 0; }

  void amend_step(Index step, double size, const Vector& /*state*/, Vector& change) const override {
    add_thermal_noise(seed_, setup_.first_item, step, setup_.flow().temperature * size,
                      {change.data(), setup_.count(), setup_.size()});
  }

 private:
  static double diverged(const Vector& state, Vector& out) {
    out.setConstant(state.size(), std::nan(""));
    return std::nan("");
  }

  // A long trial step may leave the model's domain, and is then retried. If a very short one does, the flow
  // itself has left it, and the run fails.
  double velocity_from(const Pull& pull, const Vector& state, Vector& out) {
    constexpr double short_step = 1e-7;
    out = pull.gradient - setup_.flow().weight_decay * state;
    if (std::isfinite(pull.loss) && out.allFinite()) {
      if (may_overshoot_) last_sound_ = state;
    } else if (last_sound_.size() == 0 || length(state - last_sound_) <= short_step * length(state)) {
      setup_.require_finite(state, pull);
    }
    return pull.loss;
  }

  const Setup& setup_;
  Batches batches_;
  Index seed_;
  bool may_overshoot_;
  double first_moment_;
  Vector last_sound_;  ///< The last state with a finite velocity. It changes no step.
};

}  // namespace

std::unique_ptr<System> make_system(const Setup& setup, const Training& training, bool may_overshoot) {
  return std::make_unique<OwnSystem>(setup, training, may_overshoot);
}

}  // namespace rhoflow::own
