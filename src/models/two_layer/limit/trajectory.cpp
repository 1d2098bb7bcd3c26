#include "models/two_layer/limit/trajectory.hpp"

#include "models/two_layer/model.hpp"

namespace rhoflow {

Trajectory::Trajectory(const ParticleStudy& study, const Problem& problem, const SolverSettings& settings)
    : study_(study), solver_(make_solver(problem, settings, problem.start)) {
  if (!study.config.until_stationary()) return;
  model_ = as_model(problem);
  rest_.emplace(*model_, settings);
}

void Trajectory::advance_to(double time, const Follower& follower) {
  while (!has_stopped() && solver_->statistics().time < time) {
    study_.check_for_stop();
    if (rest_ && rest_->is_due(solver_->statistics())) {
      rest_->look(*solver_);
    } else if (solver_->attempt(time) && follower) {
      follower(*solver_);
    }
  }
}

}  // namespace rhoflow
