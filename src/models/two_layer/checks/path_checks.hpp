#pragma once

#include <vector>

#include "checks/flow_laws.hpp"
#include "models/two_layer/analysis/snapshot.hpp"
#include "models/two_layer/checks/hypotheses.hpp"

namespace rhoflow {

/// The laws that hold all along the flow, measured frame by frame.
class PathChecks {
 public:
  /// Both must outlive it.
  PathChecks(const Problem& problem, const RunProperties& run);

  /// Takes the frames in order.
  void add(Snapshot& snapshot, Index frame);

  Finding balance, signs, descent, dissipation, rate, order;

 private:
  double allowed_drift() const;
  double growth_left() const;
  void check_balance(const Snapshot& snapshot);
  void check_order(Snapshot& snapshot);
  void check_rate(Snapshot& snapshot);

  const Problem& problem_;
  const RunProperties& run_;
  Vector largest_sizes_;  ///< Of each particle so far, and no less than the typical start.
  std::vector<bool> is_lost_;
  Index frame_ = 0;
  FallCheck fall_;
  double least_rate_ratio_ = HUGE_VAL;
};

/// How far two expressions for one rate differ, relative to it.
struct RateErrors {
  double descent;      ///< −dJ/dt by the chain rule, against speed²
  double dissipation;  ///< E E[r K r], against speed²
};

/// Those of a snapshot, against the speed of `motion`. The rates come from the kernels' own features, and
/// the speed from the gate problem.
RateErrors measure_rate_errors(Snapshot& snapshot, const Motion& motion, const Scales& scales);

/// The most that a RateErrors may be: they are identities, so it is rounding.
inline constexpr double allowed_rate_error = 1e-8;

}  // namespace rhoflow
