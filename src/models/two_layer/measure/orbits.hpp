#pragma once

#include <memory>
#include <optional>

#include "activation/gaussian/sphere_law.hpp"
#include "rhoflow/problem.hpp"

// Let the inputs be N(0, I_d), the target depend on k directions, and the start be isotropic. The measure
// then keeps the symmetry of the rotations of the other D = d − k directions. So a particle can stand for an
// orbit of neurons: Θ = (u, s ω) for every unit ω in ℝ^D. Its coordinates are (u, s), and then any bias.
//
// An input has the coordinates (z, ρ), and then any 1. z is its part in the k directions, and ρ √D the length
// of the rest. Over an orbit, x·Θ = u·z + s ρ η, where η has the SphereLaw of D.
namespace rhoflow {

class Layout;
class OutputFile;

struct Orbits {
  std::shared_ptr<const Data> whole;  ///< The data in its own coordinates.
  Matrix basis;                       ///< The k directions, as orthonormal rows without the bias.
  std::shared_ptr<const SphereLaw> law;
  Matrix points;   ///< The kernel points, in the coordinates of orbits.
  Matrix cosines;  ///< Those between the rests of the kernel points.
  /// With Boolean inputs, at D = ∞: every z, in the same coordinates, with its target.
  std::optional<Sample> cube{};

  /// What the rules and series that average over an orbit are to be good to.
  double precision = 1e-12;
  /// These orbits are for a time check. Any rule or series that cannot reach the precision is then changed,
  /// so that the check sees its error.
  bool is_check = false;
  bool is_stored = false;  ///< They were read from a limit's file.

  Index signals() const { return basis.rows(); }
  bool is_dimension_free() const { return std::isinf(law->dim()); }

  struct Inputs {
    Matrix rows;   ///< (z, ρ), and then any 1.
    Matrix rests;  ///< The direction of the rest of each, or 0.
  };
  /// From the data's own coordinates. Weights Θ have s = ρ √D.
  Inputs reduce(const Matrix& inputs) const;
};

/// The orbits of a population, or nothing if the target leaves under two directions to rotate.
std::optional<Orbits> find_orbits(const Config& config, const Data& data);

/// The flow of these orbits, from this start.
Problem problem_of_orbits(Orbits orbits, Particles start, const Flow& flow);

/// /orbits, with which a limit's file explains its measure. The orbits must outlive the layout.
void declare_orbits(Layout& layout, const Orbits& orbits, double precision);
Orbits read_orbits(const OutputFile& file, const Data& data);

}  // namespace rhoflow
