#include "solvers/runge_kutta.hpp"

#include <boost/fusion/container/generation/make_vector.hpp>
#include <boost/fusion/sequence/intrinsic/value_at.hpp>
#include <boost/numeric/odeint/algebra/vector_space_algebra.hpp>
#include <boost/numeric/odeint/external/eigen/eigen_resize.hpp>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/explicit_error_generic_rk.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <utility>

// Odeint sizes its stages through these.
namespace boost::numeric::odeint {

template <>
struct is_resizeable<rhoflow::cuda::Array> : boost::true_type {};

template <>
struct same_size_impl<rhoflow::cuda::Array, rhoflow::cuda::Array> {
  static bool same_size(const rhoflow::cuda::Array& a, const rhoflow::cuda::Array& b) {
    return a.size() == b.size();
  }
};

template <>
struct resize_impl<rhoflow::cuda::Array, rhoflow::cuda::Array> {
  static void resize(rhoflow::cuda::Array& array, const rhoflow::cuda::Array& like) {
    array.resize(like.size());
  }
};

}  // namespace boost::numeric::odeint

namespace rhoflow {
namespace {

namespace odeint = boost::numeric::odeint;

template <class State>
using Dopri5 = odeint::runge_kutta_dopri5<State, double, State, double, odeint::vector_space_algebra>;

template <class State>
using Bosh3Base =
    odeint::explicit_error_generic_rk<4, 3, 3, 2, State, double, State, double, odeint::vector_space_algebra>;

template <class State>
struct Bosh3 : Bosh3Base<State> {
  using Base = Bosh3Base<State>;
  using typename Base::coef_a_type, typename Base::coef_b_type, typename Base::coef_c_type;
  // boost::array or std::array, by Odeint's version.
  template <int kSize>
  using Row = typename boost::fusion::result_of::value_at_c<coef_a_type, kSize - 1>::type;

  Bosh3()
      : Base(boost::fusion::make_vector(Row<1>{{1.0 / 2}}, Row<2>{{0, 3.0 / 4}},
                                        Row<3>{{2.0 / 9, 1.0 / 3, 4.0 / 9}}),
             coef_b_type{{2.0 / 9, 1.0 / 3, 4.0 / 9, 0}},
             coef_b_type{{2.0 / 9 - 7.0 / 24, 1.0 / 3 - 1.0 / 4, 4.0 / 9 - 1.0 / 3, -1.0 / 8}},
             coef_c_type{{0, 1.0 / 2, 3.0 / 4, 1}}) {}
};

// Odeint's own checker takes the largest component, and passes NaN.
template <class State>
struct ErrorChecker {
  std::function<double(const State&)> measure;

  template <class Algebra>
  double error(Algebra&, const State&, const State&, const State& estimate, double) const {
    return measure(estimate);
  }
};

template <class State>
struct Stage {
  const State* state = nullptr;
  const State* velocity = nullptr;
};

template <class Pair, class State = typename Pair::state_type>
class RungeKutta : public ControlledStepper<State> {
  using Base = ControlledStepper<State>;
  using Base::state_, Base::statistics_, Base::step_size_, Base::stiffness_, Base::trial_,
      Base::trial_velocity_, Base::velocity_, Base::begin_attempt, Base::end_attempt, Base::length;

 public:
  RungeKutta(SystemOn<State>& system, const StepSettings& settings, const Vector& state,
             const Statistics& from)
      : Base(system, settings, state, from),
        stepper_(ErrorChecker<State>{[this](const State& estimate) { return this->error_ratio(estimate); }}) {
    trial_.resize(velocity_.size());
    trial_velocity_.resize(velocity_.size());
  }

  bool attempt(double limit) override {
    begin_attempt();
    const Step step = step_size_.next(statistics_.time, limit);
    double suggested = step.size;
    const bool accepted = try_step(suggested) == odeint::success;
    end_attempt(step, accepted, suggested / step.size);
    return accepted;
  }

 private:
  static constexpr bool is_dopri5 = std::is_same_v<Pair, Dopri5<State>>;

  int order_of_output() const override { return is_dopri5 ? 4 : 3; }
  void find_middle(State& middle) override {
    if constexpr (is_dopri5) {
      const double size = statistics_.step;
      stepper_.stepper().calc_state(size / 2, middle, trial_, trial_velocity_, 0.0, state_, velocity_, size);
    }
  }

  odeint::controlled_step_result try_step(double& size) {
    Stage<State> last, before_last, third_last;
    const auto field = [&](const State& state, State& velocity, double) {
      this->evaluate(state, velocity);
      third_last = std::exchange(before_last, std::exchange(last, {&state, &velocity}));
    };
    double time = 0;
    if constexpr (is_dopri5) {
      const auto result = stepper_.try_step(field, state_, velocity_, time, trial_, trial_velocity_, size);
      // Hairer and Wanner's stiffness test: two stages at the step's end differ mostly along the stiffest
      // direction, so |Δvelocity|/|Δstate| estimates ρ.
      stiffness_ = length(*last.velocity - *before_last.velocity) / length(*last.state - *before_last.state);
      return result;
    } else {
      // Odeint's generic stepper does not know that the last stage is evaluated at the new state, so copy it.
      const double tried = size;
      const auto result = stepper_.try_step(field, state_, velocity_, time, trial_, size);
      trial_velocity_ = *last.velocity;
      // The same test on the last two stages. Odeint has overwritten their states, so the difference is
      // rebuilt from the tableau.
      stiffness_ = length(*last.velocity - *before_last.velocity) /
                   (tried * length(2.0 / 9 * velocity_ - 5.0 / 12 * *third_last.velocity +
                                   4.0 / 9 * *before_last.velocity));
      return result;
    }
  }

  odeint::controlled_runge_kutta<Pair, ErrorChecker<State>> stepper_;
};

template <class State>
using Dopri5Stepper = RungeKutta<Dopri5<State>>;
template <class State>
using Bosh3Stepper = RungeKutta<Bosh3<State>>;

}  // namespace

std::unique_ptr<AdaptiveStepper> make_dopri5(AnySystem& system, const StepSettings& settings,
                                             const Vector& state, const Statistics& from) {
  return make_on<AdaptiveStepper, Dopri5Stepper>(system, settings, state, from);
}

std::unique_ptr<AdaptiveStepper> make_bosh3(AnySystem& system, const StepSettings& settings,
                                            const Vector& state, const Statistics& from) {
  return make_on<AdaptiveStepper, Bosh3Stepper>(system, settings, state, from);
}

}  // namespace rhoflow
