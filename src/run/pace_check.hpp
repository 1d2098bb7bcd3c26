#pragma once

#include <optional>
#include <string>

#include "model/model.hpp"

namespace rhoflow {

/// Stops a run early if it would take hours because its input columns differ in scale by orders of magnitude.
/// The planes x·Θ = 0 of such rows are nearly parallel, and the characteristics solver's iteration then
/// converges only on short steps.
class PaceCheck {
 public:
  PaceCheck(const Config& config, const Model& model, const SolverSettings& settings);

  /// Call at each frame. Returns a message for the user if the run should stop.
  std::optional<std::string> objection(const Statistics& statistics);

 private:
  bool applies_;
  double until_, velocity_cost_;
  Statistics last_;
};

}  // namespace rhoflow
