#pragma once

#include "rhoflow/config.hpp"
#include "rhoflow/particles.hpp"

namespace rhoflow {

/// The balanced start of the `[particles]` keys. Even indices are in ρ₊ and odd ones in ρ₋, so a wider
/// random start contains a narrower one.
Particles generate_start(const Config& config, Index dim);

/// Random unit directions, outer weights ±1 in turn, masses 1.
Particles generate_teacher(Index count, Index dim, Index seed);

}  // namespace rhoflow
