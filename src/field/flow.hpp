#pragma once

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// Turns the gradients g_j, held in place of the inner weights in `velocity`, into the flow's velocity.
void apply_flow(ParticleView particles, const Flow& flow, Vector& velocity);

}  // namespace rhoflow
