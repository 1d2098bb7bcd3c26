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

// The weights at a multiple of the step, and the step that starts there.
template <class State>
struct StrideOn {
  Index number = 0;
  State weights{}, change{};  // The schedule is yet to multiply the change.
  Moments<State> moments{};
  double loss = 0, speed = 0;  // On its batch.
};

template <class State>
class Trainer : public Stepper {
  using Stride = StrideOn<State>;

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
    const bool retraces = from.time > 0 && (rule_.is_adam || rule_.momentum > 0 ||
                                            steps > static_cast<double>(number) + step_slack);
    stride_.number = retraces ? 0 : number;
    stride_.weights = retraces ? State(system.start()) : state_;
    plan(stride_, nullptr);
    while (stride_.number < number) std::swap(stride_, next_stride());
    statistics_.loss = whole_loss(state_);
    statistics_.speed = stride_.speed;
    largest_loss_ = diverged_loss(system.target_scale(), statistics_.loss);
  }

  bool attempt(double limit) override {
    const double share = limit / rule_.step - static_cast<double>(stride_.number);
    if (share < 1 - step_slack) {
      State between;
      go_along_stride(share, between);
      accept(limit, whole_loss(between), statistics_.speed);
      state_ = std::move(between);
      is_on_stride_ = false;
      return true;
    }
    Stride& next = next_stride();
    accept(share <= 1 + step_slack ? limit : time_of(next), next.loss, next.speed);
    std::swap(stride_, next);
    is_on_stride_ = true;
    ++statistics_.evaluations;
    return true;
  }

  const Vector& state() override { return on_host(is_on_stride_ ? stride_.weights : state_, host_copy_); }
  const Statistics& statistics() const override { return statistics_; }

  void serialise(Archive& archive) override {
    if (std::exchange(is_on_stride_, false)) state_ = stride_.weights;
    statistics_.serialise(archive);
    serialise_state(archive, "weights", state_);
    archive("stride_number", stride_.number);
    serialise_state(archive, "stride_weights", stride_.weights);
    serialise_state(archive, "stride_change", stride_.change);
    if (!rule_.is_adam) return;
    serialise_state(archive, "mean", stride_.moments.mean);
    serialise_state(archive, "square", stride_.moments.square);
  }

 private:
  double time_of(const Stride& stride) const { return static_cast<double>(stride.number) * rule_.step; }

  double whole_loss(const State& weights) {
    State unused;
    return system_.velocity(weights, unused);
  }

  void go_along_stride(double share, State& weights) const {
    const double time = time_of(stride_);
    temperature_.checked_at(time);
    move_along(stride_.weights, share * schedule_.checked_at(time), stride_.change, weights);
    system_.constrain(weights);
  }

  // Takes the velocity into the moments, and turns it into Adam's direction.
  void adapt(Stride& stride, const Stride* before, State& velocity) const {
    system_.apply_rates(velocity, true);
    auto& [mean, square] = stride.moments;
    if (before == nullptr) mean = square = State::Zero(velocity.size());
    const Moments<State>& earlier = (before != nullptr ? *before : stride).moments;
    mean = rule_.beta1 * earlier.mean + (1 - rule_.beta1) * velocity;
    square = rule_.beta2 * earlier.square + (1 - rule_.beta2) * velocity.cwiseAbs2();
    const auto filled = [&](double beta) { return 1 - std::pow(beta, stride.number + 1); };
    State spread = square / filled(rule_.beta2);
    spread = spread.cwiseSqrt() + State::Constant(spread.size(), rule_.epsilon);
    velocity = mean / filled(rule_.beta1);
    velocity = velocity.cwiseQuotient(spread);
    system_.apply_rates(velocity, false);
  }

  // Fills in the step that starts at the stride's weights.
  void plan(Stride& stride, const Stride* before) {
    State& velocity = stride.change;
    stride.loss = rule_.has_batches ? system_.batch_velocity(stride.number, stride.weights, velocity)
                                    : system_.velocity(stride.weights, velocity);
    stride.speed = system_.speed(velocity);
    if (rule_.is_adam) adapt(stride, before, velocity);
    const double friction = 1 - rule_.momentum;
    if (rule_.momentum > 0 && before != nullptr) {
      // Weights that coast are not at rest, whatever the gradient.
      stride.speed = std::max(stride.speed, friction * system_.speed(before->change) / rule_.step);
      stride.change = rule_.momentum * before->change + rule_.step * velocity;
    } else {
      scale(stride.change, rule_.step);
    }
    // The noise matches the friction, so that the temperature stays what it is. Its variance is in
    // proportion to the scheduled step, and the schedule will multiply the noise itself.
    const double warmth = temperature_.at(time_of(stride)) / schedule_.at(time_of(stride));
    system_.amend_step(stride.number,
                       warmth > 0 && std::isfinite(warmth) ? friction * rule_.step * warmth : 0,
                       stride.weights, stride.change);
  }

  // In the arrays of the stride before this one, since a small batch costs no more than new arrays would.
  Stride& next_stride() {
    spare_.number = stride_.number + 1;
    go_along_stride(1, spare_.weights);
    plan(spare_, &stride_);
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
  Stride stride_, spare_;
  State state_;
  bool is_on_stride_ = false;  // Whether the stride's weights stand for `state_`.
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
