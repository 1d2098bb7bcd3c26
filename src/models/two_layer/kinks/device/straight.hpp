#pragma once

#include "models/two_layer/field/device/cloud.hpp"

// StraightMove with a thread for each particle. Every pointer here is to the device's memory, and the
// dimension is from 2 to `simd::most_straight_dimension`.
namespace rhoflow::cuda {

/// A frozen residual, as in `simd::StraightStep`.
struct PlanePulls {
  const double* normals;  ///< Row-major, with no padding.
  const double *jumps, *under_all;
  Size planes;
  double gap, noise;
};

struct Move {
  const double* excess;
  double time, fade;
  double *new_weights, *new_excess;
};
/// Sets `is_moved` for the particles that meet no plane. What it writes of the others means nothing.
void move_straight(const PlanePulls& pulls, const Cloud& cloud, const Move& move, std::uint8_t* is_moved);

/// The layout of a particle's row in measure_motion(). Each contact has two columns: its plane and its gate.
struct MotionRow {
  static constexpr Size radial = 0, tangent = 1, contacts = 2, gradient = 3;
  RHOFLOW_SHARED static constexpr Size contact(Size dim, Size c) { return gradient + dim + 2 * c; }
  RHOFLOW_SHARED static constexpr Size width(Size dim) { return contact(dim, dim - 1); }
};
/// Writes the rows of the particles that slide on all their planes. The others get −1 contacts.
void measure_motion(const PlanePulls& pulls, const Cloud& cloud, double* rows);

}  // namespace rhoflow::cuda
