#pragma once

#include <optional>
#include <string>

#include "solvers/solver_settings.hpp"

namespace rhoflow {

/// Whether some weights hardly move.
struct Stillness {
  bool holds = false;
  std::string figures;  ///< The measures of motion, each beside its bound.
};

/// What a run to rest asks of its model.
class RestCriteria {
 public:
  virtual ~RestCriteria() = default;

  /// At the threshold `solver.stationary_tolerance`.
  virtual Stillness stillness(const Vector& weights, double threshold) = 0;
  /// The method that takes the longest steps near rest, for a run that is made with these settings.
  virtual std::string long_step_method(const SolverSettings& settings) const = 0;
  /// How long f must be seen to stay constant, if that method cannot reach the latest time that double
  /// precision resolves. It must also stay so for ten times the run's own time.
  virtual std::optional<double> foresight() const { return std::nullopt; }
  /// Whether that time is too short, because the weights are still moving as they were at `from`, this long
  /// ago.
  virtual bool is_drifting(const Vector& /*from*/, const Vector& /*to*/, double /*time*/) { return false; }
  /// A bound on the rate of the flow's stiffest mode near these weights.
  virtual double stiffest_rate(const Vector& weights) const = 0;
  /// The least rate at which weight decay shrinks a trained weight.
  virtual double slowest_decay() const = 0;
  /// How fast rounding alone may move f at rest, in the target's units. 0 if it cannot.
  virtual double rounding_drift() const = 0;
  /// Why the weights may be moving too slowly for double precision to show, and the remedy; or nothing.
  /// `slowest_share` is the least rate that can be seen, as a share of the stiffest.
  virtual std::optional<std::string> hidden_motion(const Vector& weights, double slowest_share) const = 0;
};

}  // namespace rhoflow
