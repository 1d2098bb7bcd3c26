#pragma once

#include <filesystem>

#include "rhoflow/particles.hpp"

namespace rhoflow {

/// The masses of a file that gives none.
enum class DefaultMass { one_over_count, one };

/// Reads the columns inner_1 ... inner_d, outer and optionally mass.
Particles read_particles(const std::filesystem::path& file, DefaultMass default_mass);

}  // namespace rhoflow
