#pragma once

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// Turns the gradients g_j = ∇Φ(Θ_j), held in place of the inner weights in `velocity`, into the flow's
/// velocity. Φ(Θ_j) must be held in place of the outer weights, unless σ is homogeneous and it is g_j·Θ_j.
void apply_flow(ParticleView particles, const Flow& flow, Vector& velocity);

/// √(Σ μ · Σ μ θ² |Θ|₁²), which with equal masses depends only on the network's weights √μ (θ, Θ).
double path_norm(ParticleView particles);

}  // namespace rhoflow
