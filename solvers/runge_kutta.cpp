#include "solvers/runge_kutta.hpp"

#include <boost/fusion/container/generation/make_vector.hpp>
#include <boost/numeric/odeint/algebra/vector_space_algebra.hpp>
#include <boost/numeric/odeint/external/eigen/eigen_resize.hpp>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/explicit_error_generic_rk.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include "solvers/error_norm.hpp"
#include "solvers/explicit_solver.hpp"
#include "solvers/step_size.hpp"

namespace rhoflow {
namespace {

namespace odeint = boost::numeric::odeint;

using Dopri5 = odeint::runge_kutta_dopri5<Vector, double, Vector, double, odeint::vector_space_algebra>;

using Bosh3Base = odeint::explicit_error_generic_rk<4, 3, 3, 2, Vector, double, Vector, double,
                                                    odeint::vector_space_algebra>;

struct Bosh3 : Bosh3Base {
  template <std::size_t kSize>
  using Row = boost::array<double, kSize>;

  Bosh3()
      : Bosh3Base(boost::fusion::make_vector(Row<1>{{1.0 / 2}}, Row<2>{{0, 3.0 / 4}},
                                             Row<3>{{2.0 / 9, 1.0 / 3, 4.0 / 9}}),
                  Row<4>{{2.0 / 9, 1.0 / 3, 4.0 / 9, 0}},
                  Row<4>{{2.0 / 9 - 7.0 / 24, 1.0 / 3 - 1.0 / 4, 4.0 / 9 - 1.0 / 3, -1.0 / 8}},
                  Row<4>{{0, 1.0 / 2, 3.0 / 4, 1}}) {}
};

// Odeint's own checker takes the largest component, and passes NaN.
struct ErrorChecker {
  std::function<double(const Vector&)> measure;

  template <class Algebra>
  double error(Algebra&, const Vector&, const Vector&, const Vector& estimate, double) const {
    return measure(estimate);
  }
};

template <class Pair>
class RungeKutta : public ExplicitSolver {
 public:
  RungeKutta(const Problem& problem, const SolverSettings& settings, const Particles& particles,
             const Tally& from)
      : ExplicitSolver(problem, particles, from),
        settings_(settings),
        speed_scale_(problem.scales().speed()),
        norm_(problem),
        step_size_(problem, particles),
        stepper_(ErrorChecker{[this](const Vector& estimate) {
          return std::isfinite(trial_loss_) ? norm_(particles_, estimate, tally_.loss) / tolerance()
                                            : HUGE_VAL;
        }}) {
    trial_.resize(velocity_.size());
    trial_velocity_.resize(velocity_.size());
  }

  bool attempt(double limit) override {
    begin_attempt();
    const Step step = step_size_.next(tally_.time, limit);
    double suggested = step.size;
    const bool accepted = try_step(suggested) == odeint::success;
    step_size_.adjust(step, suggested / step.size);
    accepted ? accept(step.size, step.end) : reject();
    return accepted;
  }

  void exchange(Archive& archive) override {
    ExplicitSolver::exchange(archive);
    step_size_.exchange(archive);
  }

 private:
  odeint::controlled_step_result try_step(double& size) {
    const Vector* last_stage = nullptr;
    const auto system = [&](const Vector& weights, Vector& velocity, double) {
      evaluate(weights, velocity);
      last_stage = &velocity;
    };
    double time = 0;
    if constexpr (std::is_same_v<Pair, Dopri5>) {
      return stepper_.try_step(system, particles_.weights(), velocity_, time, trial_, trial_velocity_, size);
    } else {
      // The generic stepper does not know that this tableau's last stage is at the new state.
      const auto result = stepper_.try_step(system, particles_.weights(), velocity_, time, trial_, size);
      trial_velocity_ = *last_stage;
      return result;
    }
  }

  // At the edge of stability the speed levels off at a few times the tolerance, so that must fall with it.
  double tolerance() const {
    if (settings_.stationary_tolerance == 0) return settings_.tolerance;
    const double settling = std::max(tally_.speed / speed_scale_, settings_.stationary_tolerance);
    return std::min(settings_.tolerance, settling / 100);
  }

  SolverSettings settings_;
  double speed_scale_;
  ErrorNorm norm_;
  StepSize step_size_;
  odeint::controlled_runge_kutta<Pair, ErrorChecker> stepper_;
};

}  // namespace

std::unique_ptr<Solver> make_dopri5(const Problem& problem, const SolverSettings& settings,
                                    const Particles& particles, const Tally& from) {
  return std::make_unique<RungeKutta<Dopri5>>(problem, settings, particles, from);
}

std::unique_ptr<Solver> make_bosh3(const Problem& problem, const SolverSettings& settings,
                                   const Particles& particles, const Tally& from) {
  return std::make_unique<RungeKutta<Bosh3>>(problem, settings, particles, from);
}

}  // namespace rhoflow
