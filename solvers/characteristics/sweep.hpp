#pragma once

#include "rhoflow/problem.hpp"
#include "solvers/characteristics/survey.hpp"

namespace rhoflow {

/// The particles as the characteristics solver holds them.
struct Swarm {
  Vector weights;
  Vector excess;  ///< Lengths::excess of each.
  Vector residual;

  double loss() const { return residual.squaredNorm() / (2 * static_cast<double>(residual.size())); }
};

/// Moves every particle, independently, in one frozen residual.
class Sweeper {
 public:
  Sweeper(const Problem& problem, const Planes& planes, Survey& survey)
      : problem_(problem), planes_(planes), survey_(survey) {}

  Swarm swarm_of(const Particles& particles) const;

  /// False if a path could not be followed, or the result is not finite.
  bool sweep(const Swarm& from, const Vector& mean_residual, double time, Swarm& to);

 private:
  bool move(const Survey::Visit& visit, const Swarm& from, const FrozenResidual& residual, double time,
            Swarm& to) const;

  const Problem& problem_;
  const Planes& planes_;
  Survey& survey_;
};

}  // namespace rhoflow
