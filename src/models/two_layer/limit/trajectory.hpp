#pragma once

#include <functional>
#include <optional>
#include <string>

#include "models/two_layer/limit/study.hpp"
#include "run/rest_check.hpp"
#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

/// A run that probes follow step by step, from the problem's start. It goes no further once it is at rest.
class Trajectory {
 public:
  /// Is called after each accepted step.
  using Follower = std::function<void(Solver&)>;

  /// The study and the problem must outlive this.
  Trajectory(const ParticleStudy& study, const Problem& problem, const SolverSettings& settings);

  /// Throws SolverFailure, or as Study::check_for_stop() does.
  void advance_to(double time, const Follower& follower = {});

  /// Whether the rest check has ended the run: at rest, or undecided.
  bool has_stopped() const { return rest_ && rest_->verdict() != RestCheck::Verdict::none; }

  Solver& solver() { return *solver_; }

 private:
  const ParticleStudy& study_;
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<Model> model_;
  std::optional<RestCheck> rest_;
};

}  // namespace rhoflow
