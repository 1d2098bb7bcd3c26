#include "model/plain_rest.hpp"

#include <fmt/format.h>

namespace rhoflow {
namespace {

class PlainRest : public RestCriteria {
 public:
  PlainRest(std::unique_ptr<System> system, const StateLayout& layout, double decay)
      : system_(std::move(system)),
        layout_(layout),
        decay_(decay),
        scales_(system_->time_scales(system_->start())) {}

  // Near a saddle at 0 the speed is as small as the weights are, and only their growth shows the escape.
  Stillness stillness(const Vector& weights, double threshold) override {
    Vector velocity;
    system_->velocity(weights, velocity);
    const double negligible = 1e-12 * weights.squaredNorm() + 1e-300;
    double growth = 0;
    Index offset = 0;
    for (const Block& block : layout_.blocks) {
      const auto own = weights.segment(offset, block.size());
      growth = std::max(growth,
                        own.dot(velocity.segment(offset, block.size())) / (own.squaredNorm() + negligible));
      offset += block.size();
    }
    const double speed = system_->speed(velocity), most_speed = threshold * system_->speed_scale(),
                 most_growth = threshold * scales_.rate;
    return {speed <= most_speed && growth <= most_growth,
            fmt::format("speed {:.2g} <= {:.2g}, growth {:.2g} <= {:.2g}", speed, most_speed, growth,
                        most_growth)};
  }

  std::string long_step_method(const SolverSettings& /*settings*/) const override { return "rkc"; }
  // rkc reaches this time in some thousands of evaluations, if the stiffest rate is 100 ω.
  std::optional<double> foresight() const override { return 1e4 / scales_.rate; }
  // Near a minimum the velocity soon relaxes, and the distance stops growing. On the plateau after a tiny
  // start it does not, though f shows nothing. A velocity that may be only rounding counts only if the
  // weights keep that pace, since the solver's own noise would outrun it.
  bool is_drifting(const Vector& from, const Vector& to, double time) override {
    constexpr double rounding = 1e-13;
    Vector velocity;
    system_->velocity(from, velocity);
    const double speed = system_->length(velocity), mean_speed = system_->length(to - from) / time;
    return mean_speed > speed / 2 &&
           (mean_speed < 2 * speed || speed > rounding * scales_.rate * system_->length(from));
  }
  double stiffest_rate(const Vector& /*weights*/) const override { return scales_.fastest_rate; }
  double slowest_decay() const override { return decay_; }
  double rounding_drift() const override { return 0; }
  std::optional<std::string> hidden_motion(const Vector& /*weights*/,
                                           double /*slowest_share*/) const override {
    return std::nullopt;
  }

 private:
  std::unique_ptr<System> system_;
  const StateLayout& layout_;
  double decay_;
  TimeScales scales_;
};

}  // namespace

std::unique_ptr<RestCriteria> plain_rest(std::unique_ptr<System> system, const StateLayout& layout,
                                         double decay) {
  return std::make_unique<PlainRest>(std::move(system), layout, decay);
}

}  // namespace rhoflow
