#include "solvers/euler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/shard.hpp"
#include "solvers/explicit_solver.hpp"

namespace rhoflow {
namespace {

class Euler : public ExplicitSolver {
 public:
  Euler(const Problem& problem, const SolverSettings& settings, const Particles& particles, const Tally& from)
      : ExplicitSolver(problem, particles, from),
        step_(settings.step),
        largest_loss_(diverged_loss(problem, tally_.loss)) {}

  bool attempt(double limit) override {
    begin_attempt();
    double end = (std::floor(tally_.time / step_ + step_slack) + 1) * step_;
    if (end > limit - step_slack * step_) end = limit;
    const double size = std::abs(end - tally_.time - step_) < step_slack * step_ ? step_ : end - tally_.time;
    trial_ = particles_.weights() + size * velocity_;
    evaluate(trial_, trial_velocity_);
    if (!(trial_loss_ <= largest_loss_) ||
        !std::isfinite(ranks_of(particles_).sum(trial_velocity_.squaredNorm()))) {
      throw SolverFailure(divergence("euler", tally_, step_) + ", or use solver.method = \"auto\"");
    }
    accept(size, end);
    return true;
  }

 private:
  double step_;
  double largest_loss_;
};

}  // namespace

double diverged_loss(const Problem& problem, double first_loss) {
  return 1e30 * std::max(first_loss, std::pow(problem.scales().target, 2));
}

std::string divergence(const std::string& method, const Tally& tally, double step) {
  return fmt::format("{} diverged at t = {:.6g}, where the loss is {:.3g}; lower solver.step from {:g}",
                     method, tally.time, tally.loss, step);
}

std::unique_ptr<Solver> make_euler(const Problem& problem, const SolverSettings& settings,
                                   const Particles& particles, const Tally& from) {
  return std::make_unique<Euler>(problem, settings, particles, from);
}

}  // namespace rhoflow
