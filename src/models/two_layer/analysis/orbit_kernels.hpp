#pragma once

#include "models/two_layer/analysis/kernels.hpp"

// What a network gives at inputs, whether its particles are neurons or orbits.
namespace rhoflow {

/// f at each row of `inputs`, which are in the problem's coordinates.
Vector function_of(const Problem& problem, ParticleView particles, const Matrix& inputs);

/// The kernels of orbits between each row of `a` and each of `b`, which are in the orbits' coordinates.
/// `cosines` are those between the inputs' parts x_⊥. At D = ∞ they are the kernels of the dimension-free
/// model, as functions of z alone. See docs/methods/symmetry.md.
Kernels orbit_kernels(const Problem& problem, const Particles& particles, const Matrix& a, const Matrix& b,
                      const Matrix& cosines);

}  // namespace rhoflow
