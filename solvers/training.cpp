#include "solvers/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "solvers/euler.hpp"
#include "solvers/states.hpp"
#include "support/formula.hpp"

namespace rhoflow {
namespace {

// A factor that depends on the time. Without a formula it is 1.
class Schedule {
 public:
  Schedule(std::string_view key, const std::string& text) : key_(key) {
    if (!text.empty()) formula_.emplace(text, std::vector<std::string>{"t"});
  }

  double at(double time) const {
    const double value = formula_ ? formula_->values(Matrix{{time}})[0] : 1;
    // A formula that ends at 0 may round to just below it.
    return value < 0 && value > -1e-12 ? 0 : value;
  }

  double checked_at(double time) const {
    const double value = at(time);
    if (value >= 0 && std::isfinite(value)) return value;
    throw SolverFailure(
        fmt::format("{} is {:g} at t = {:.6g}, and must be finite and not negative", key_, value, time));
  }

 private:
  std::string_view key_;
  std::optional<Formula> formula_;
};

// Adam's running means of the velocity and of its square.
template <class State>
struct Moments {
  State mean, square;
};

// Iterate k: the weights at t = k h, and the update that leads to iterate k + 1.
template <class State>
struct IterateOn {
  Index number = 0;
  State weights{}, change{};  // `change` does not yet include the schedule's factor.
  Moments<State> moments{};
  double loss = 0, speed = 0;  // Measured on this step's minibatch.
};

template <class State>
class Trainer : public Stepper {
  using Iterate = IterateOn<State>;

 public:
  Trainer(SystemOn<State>& system, TrainingRule rule, const Vector& state, const Statistics& from)
      : system_(system),
        rule_(std::move(rule)),
        schedule_("solver.schedule", rule_.schedule),
        temperature_("flow.temperature", rule_.temperature_schedule),
        state_(state),
        statistics_(from) {
    const double steps = from.time / rule_.step;
    const auto number = static_cast<Index>(steps + step_slack);
    const bool replays = from.time > 0 && (rule_.is_adam || rule_.momentum > 0 ||
                                           steps > static_cast<double>(number) + step_slack);
    iterate_.number = replays ? 0 : number;
    iterate_.weights = replays ? State(system.start()) : state_;
    plan(iterate_, nullptr);
    while (iterate_.number < number) std::swap(iterate_, next_iterate());
    statistics_.loss = whole_loss(state_);
    statistics_.speed = iterate_.speed;
    largest_loss_ = diverged_loss(system.target_scale(), statistics_.loss);
  }

  bool attempt(double limit) override {
    const double share = limit / rule_.step - static_cast<double>(iterate_.number);
    if (share < 1 - step_slack) {
      State between;
      go_along_iterate(share, between);
      accept(limit, whole_loss(between), statistics_.speed);
      state_ = std::move(between);
      is_on_iterate_ = false;
      return true;
    }
    Iterate& next = next_iterate();
    accept(share <= 1 + step_slack ? limit : time_of(next), next.loss, next.speed);
    std::swap(iterate_, next);
    is_on_iterate_ = true;
    ++statistics_.evaluations;
    return true;
  }

  const Vector& state() override { return on_host(is_on_iterate_ ? iterate_.weights : state_, host_copy_); }
  const Statistics& statistics() const override { return statistics_; }

  void serialise(Archive& archive) override {
    if (std::exchange(is_on_iterate_, false)) state_ = iterate_.weights;
    statistics_.serialise(archive);
    serialise_state(archive, "weights", state_);
    archive("stride_number", iterate_.number);
    serialise_state(archive, "stride_weights", iterate_.weights);
    serialise_state(archive, "stride_change", iterate_.change);
    if (!rule_.is_adam) return;
    serialise_state(archive, "mean", iterate_.moments.mean);
    serialise_state(archive, "square", iterate_.moments.square);
  }

 private:
  double time_of(const Iterate& iterate) const { return static_cast<double>(iterate.number) * rule_.step; }

  double whole_loss(const State& weights) {
    State unused;
    return system_.velocity(weights, unused);
  }

  void go_along_iterate(double share, State& weights) const {
    const double time = time_of(iterate_);
    temperature_.checked_at(time);
    move_along(iterate_.weights, share * schedule_.checked_at(time), iterate_.change, weights);
    system_.constrain(weights);
  }

  // Updates the moments with the velocity, and replaces it by Adam's direction (Kingma and Ba, 2015).
  void adapt(Iterate& iterate, const Iterate* before, State& velocity) const {
    system_.apply_rates(velocity, true);
    auto& [mean, square] = iterate.moments;
    if (before == nullptr) mean = square = State::Zero(velocity.size());
    const Moments<State>& earlier = (before != nullptr ? *before : iterate).moments;
    mean = rule_.beta1 * earlier.mean + (1 - rule_.beta1) * velocity;
    square = rule_.beta2 * earlier.square + (1 - rule_.beta2) * velocity.cwiseAbs2();
    const auto filled = [&](double beta) { return 1 - std::pow(beta, iterate.number + 1); };
    State spread = square / filled(rule_.beta2);
    spread = spread.cwiseSqrt() + State::Constant(spread.size(), rule_.epsilon);
    velocity = mean / filled(rule_.beta1);
    velocity = velocity.cwiseQuotient(spread);
    system_.apply_rates(velocity, false);
  }

  // Computes the update from the iterate's weights. `before` is the previous iterate, if there is one.
  void plan(Iterate& iterate, const Iterate* before) {
    State& velocity = iterate.change;
    iterate.loss = rule_.has_batches ? system_.batch_velocity(iterate.number, iterate.weights, velocity)
                                     : system_.velocity(iterate.weights, velocity);
    iterate.speed = system_.speed(velocity);
    if (rule_.is_adam) adapt(iterate, before, velocity);
    const double friction = 1 - rule_.momentum;
    if (rule_.momentum > 0 && before != nullptr) {
      // With momentum the weights can be moving where the gradient is 0, which must not count as rest.
      iterate.speed = std::max(iterate.speed, friction * system_.speed(before->change) / rule_.step);
      iterate.change = rule_.momentum * before->change + rule_.step * velocity;
    } else {
      scale(iterate.change, rule_.step);
    }
    // The noise's variance is 2 T (1 − β) s h, for the momentum β and the schedule's factor s. The factor 1 −
    // β keeps the stationary temperature at T. The whole change will be multiplied by s, so the variance here
    // is divided by s².
    const double noise_factor = temperature_.at(time_of(iterate)) / schedule_.at(time_of(iterate));
    system_.amend_step(
        iterate.number,
        noise_factor > 0 && std::isfinite(noise_factor) ? friction * rule_.step * noise_factor : 0,
        iterate.weights, iterate.change);
  }

  // Reuses the arrays of the previous iterate: allocating new ones would cost as much as a small minibatch.
  Iterate& next_iterate() {
    spare_.number = iterate_.number + 1;
    go_along_iterate(1, spare_.weights);
    plan(spare_, &iterate_);
    return spare_;
  }

  void accept(double end, double loss, double speed) {
    if (!(loss <= largest_loss_) || !std::isfinite(speed))
      throw SolverFailure(divergence(rule_.name, statistics_, rule_.step));
    statistics_.accept(end - statistics_.time, end);
    statistics_.loss = loss;
    statistics_.speed = speed;
  }

  SystemOn<State>& system_;
  TrainingRule rule_;
  Schedule schedule_, temperature_;
  Iterate iterate_, spare_;
  State state_;
  bool is_on_iterate_ = false;  // If true, the state is the iterate's weights and `state_` is stale.
  Vector host_copy_;
  Statistics statistics_;
  double largest_loss_ = 0;
};

}  // namespace

std::unique_ptr<Stepper> make_training(AnySystem& system, const TrainingRule& rule, const Vector& state,
                                       const Statistics& from) {
  return make_on<Stepper, Trainer>(system, rule, state, from);
}

}  // namespace rhoflow
