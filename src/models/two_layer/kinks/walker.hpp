#pragma once

#include <cstdint>
#include <vector>

#include "models/two_layer/kinks/gate_problem.hpp"
#include "models/two_layer/kinks/planes.hpp"

namespace rhoflow {

/// The force v = sign(θ) ∇Φ, split along and across a particle's direction.
struct Slope {
  double radial = 0;   ///< sign(θ) Φ at the unit direction.
  double tangent = 0;  ///< The length of the rest. Rounding counts as 0.
};

/// Follows a particle's direction Θ/|Θ| in a frozen residual. Whichever layers are trained, it ascends
/// sign(θ) Φ along arcs of great circles that bend at the planes. Only the timing depends on the layers, and
/// arc.hpp computes that. A turn is measured by the tangent of its angle.
class Walker {
 public:
  explicit Walker(const Planes& planes);

  /// Starts at a unit direction, padded to the planes' width. `heights` is normal · direction for each plane.
  /// `force` is that of the planes that it does not lie on, and `gross` sums the magnitudes of their pulls.
  void start(const double* direction, const double* heights, const double* force, double gross,
             const Pulls& pulls);
  void start(const Vector& direction, const Pulls& pulls);

  /// Solves the gate problem here. False if that fails, or the path has had more kinks than any real one.
  bool settle();
  /// As settle(), but a repelling plane keeps the gate 0. It is for measuring a particle, not for moving it.
  void settle_in_place();
  const Slope& slope() const { return slope_; }

  /// Turns along the slope by `wanted`, which may be infinite, or less if a plane comes first or the arc is
  /// long. Returns the turn that was made.
  double turn(double wanted);

  /// Projects the direction back on its sliding planes, to remove accumulated rounding, and returns it.
  const Vector& finish();
  /// A particle can start up to `on_plane` off a plane that it slides on. If large particles cancel in f,
  /// closing that gap at once makes a jump in f that no shorter step removes. If `is_gradual`, finish()
  /// closes it only in proportion to the angle travelled.
  void close_gaps(bool is_gradual) { is_gradual_ = is_gradual; }

  const Vector& direction() const { return direction_; }
  /// slope().radial × direction + the tangent part.
  Vector force() const { return slope_.radial * direction_ + slope_.tangent * heading_; }
  GateProblem& gates() { return gates_; }

 private:
  void split_force();
  void look_around(double reach);
  double first_hit();
  void move(double turn);
  void update_contacts(double turn);
  void add_near(Index plane, double height);

  const Planes& planes_;
  GateProblem gates_;
  Vector direction_, heading_, projected_;
  bool is_gradual_ = false;
  double slack_ = 0;  ///< How far finish() may still move the direction.
  Slope slope_;
  Index arcs_left_ = 0;

  /// A neighbour list: no plane outside `near_` can be hit until the direction has turned by `reach_`.
  double reach_ = 0;
  double longest_reach_;
  std::vector<Index> near_;
  std::vector<double> near_heights_, near_rates_;

  const double* start_heights_ = nullptr;  ///< Null once the direction has moved.
  Vector heights_, chosen_pulls_, start_force_;
  std::vector<Index> found_;
  std::vector<std::uint8_t> is_tracked_;
};

/// Climbs to a local maximum of sign(θ) Φ on the unit sphere, and returns its value.
double climb(Walker& walker);

}  // namespace rhoflow
