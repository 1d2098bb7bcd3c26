#pragma once

#include <algorithm>
#include <vector>

#include "models/two_layer/kinks/planes.hpp"
#include "models/two_layer/kinks/sliding_set.hpp"

namespace rhoflow {

/// A plane that a particle lies on.
struct Contact {
  Index plane;
  double above, below;  ///< The pull on either side.
  double pull;          ///< The pull that the force now includes.
  double rate = 0;      ///< normal · force, or 0 if the particle stays on the plane.
  bool barred = false;  ///< Excluded from the sliding set, because adding it failed through rounding.

  /// Whether crossing the plane, either way, turns the force back towards it.
  bool attracts() const { return above < below || (above == below && above != 0); }
};

/// The force on a particle that lies on planes. An attracting plane's pull may be anything between its two
/// sides', and these pulls make the force as short as it can be: Filippov's solution. A repelling plane
/// pulls as on the side that the force leads to. An active-set method solves this in finitely many steps.
class GateProblem {
 public:
  explicit GateProblem(const Planes& planes);

  /// Starts with no contacts. `force` is that of the planes that the particle is not on, and `gross` is the
  /// sum of the magnitudes of their pulls.
  void reset(const double* force, double gross, const Pulls& pulls);
  /// Adds a plane that the particle starts on, from neither side. Its pull is not yet in the force.
  void start_on(Index plane);
  /// A plane reached from the side `side` (±1), whose pull is already in the force.
  void arrive_on(Index plane, double side);

  /// Solves for the attracting planes alone, so that a repelling plane from start_on() keeps the gate 0. This
  /// and settle() return false only if rounding prevents convergence.
  bool settle_attracting();
  bool settle();

  const Vector& force() const { return force_; }
  /// The rounding error of the force. It counts only the pulls that have entered the force, since those of
  /// other planes may be orders of magnitude larger.
  double noise() const { return std::min(pulls_->noise, pulls_->rounding * gross_); }
  /// The planes whose pulls are strictly between their sides', in the order of sliding_set().
  const std::vector<Contact>& sliding() const { return sliding_; }
  SlidingSet& sliding_set() { return set_; }
  /// The other contacts. The caller removes those that the particle has left.
  std::vector<Contact>& resting() { return resting_; }

 private:
  void set_pull(Contact& contact, double pull);
  void shorten_force();
  void measure_rates();
  bool free_worst();
  bool follow_worst();
  bool escape_hidden();

  const Planes* planes_;
  const Pulls* pulls_ = nullptr;
  Vector force_;
  double gross_ = 0;
  SlidingSet set_;
  std::vector<Contact> sliding_, resting_;
  bool is_shortest_ = true;
  std::vector<Index> listed_;
  std::vector<double> numbers_;
};

}  // namespace rhoflow
