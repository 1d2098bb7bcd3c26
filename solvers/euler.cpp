#include "solvers/euler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "solvers/explicit_solver.hpp"

namespace rhoflow {
namespace {

// Times closer than this share of a step are the same time, rounded differently.
constexpr double slack = 1e-6;
constexpr double diverged = 1e30;

class Euler : public ExplicitSolver {
 public:
  Euler(const Problem& problem, const SolverSettings& settings, const Particles& particles, const Tally& from)
      : ExplicitSolver(problem, particles, from),
        step_(settings.step),
        largest_loss_(diverged * std::max(tally_.loss, std::pow(problem.scales().target, 2))) {}

  bool attempt(double limit) override {
    begin_attempt();
    double end = (std::floor(tally_.time / step_ + slack) + 1) * step_;
    if (end > limit - slack * step_) end = limit;
    const double size = std::abs(end - tally_.time - step_) < slack * step_ ? step_ : end - tally_.time;
    trial_ = particles_.weights() + size * velocity_;
    evaluate(trial_, trial_velocity_);
    if (!(trial_loss_ <= largest_loss_) || !std::isfinite(trial_velocity_.squaredNorm())) {
      throw SolverFailure(fmt::format(
          "euler diverged at t = {:.6g}, where the loss is {:.3g}; lower solver.step from {:g}, or use "
          "solver.method = \"auto\"",
          tally_.time, tally_.loss, step_));
    }
    accept(size, end);
    return true;
  }

 private:
  double step_;
  double largest_loss_;
};

}  // namespace

std::unique_ptr<Solver> make_euler(const Problem& problem, const SolverSettings& settings,
                                   const Particles& particles, const Tally& from) {
  return std::make_unique<Euler>(problem, settings, particles, from);
}

}  // namespace rhoflow
