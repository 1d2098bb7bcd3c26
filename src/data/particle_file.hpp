#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>

#include "rhoflow/data.hpp"
#include "rhoflow/particles.hpp"
#include "support/communicator.hpp"
#include "table/held_array.hpp"

namespace rhoflow {

/// The masses of a file that gives none.
enum class DefaultMass { one_over_count, one };

/// Where f bends, in the user's units. Particle j switches on the plane normals_j·(x − shift) + biases_j = 0,
/// and across it the slope of f changes by bends_j.
struct Knots {
  Matrix normals;
  Vector biases, bends;
};

/// Nothing unless σ is linear on either side of a kink at 0.
std::optional<Knots> knots_of(const Particles& particles, const Encoding& encoding,
                              const Activation& activation);

/// Reads the columns inner_1 ... inner_d, outer and optionally mass. It skips knot and slope_change.
Particles read_particles(const std::filesystem::path& file, DefaultMass default_mass,
                         const HeldArrays& arrays = {}, const Communicator& ranks = Communicator::alone());

/// Writes those columns, to every digit. With one input and a homogeneous σ that has a kink, each particle
/// also gets its knot and the change of f's slope there, left to right, in the user's units.
void write_particles(std::ostream& out, const Particles& particles, const Encoding& encoding,
                     const Activation& activation = {});

}  // namespace rhoflow
