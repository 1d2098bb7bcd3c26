#pragma once

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"
#include "support/communicator.hpp"

namespace rhoflow {

/// The start of the `[particles]` keys. Where θ is not random, even indices are in ρ₊ and odd ones in ρ₋, so
/// a wider random start contains a narrower one.
Particles generate_start(const Config& config, Index dim, const Communicator& ranks = Communicator::alone());

/// Particles from a row (Θ, θ) for each, with the masses of those keys.
Particles start_from(const Config& config, const Matrix& weights);

/// Fills in `particles.outer` and `particles.outer_scale`, for a start that is not balanced.
void settle_outer_weights(Config& config);

/// The law of Maurey's sample of a problem's teacher: its neurons in the flow's units, with masses that add
/// up to 1 and sizes that keep Σ μ θ σ(x·Θ), for the flow's σ. If that is homogeneous they are balanced, and
/// their masses in proportion to μ |θ| |Θ|. Otherwise Θ is kept, and they are in proportion to μ |θ|.
Particles law_from_teacher(const Config& config, const Data& data);

/// Independent draws from that law.
Particles draw_from_teacher(const Config& config, const Data& data, const Communicator& ranks);

}  // namespace rhoflow
