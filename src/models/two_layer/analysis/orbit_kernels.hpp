#pragma once

#include "models/two_layer/analysis/kernels.hpp"

// What a network gives at inputs, whether its particles are neurons or orbits.
namespace rhoflow {

/// The kernels of orbits are not held to the accuracy of f, since each digit costs some terms. Their series
/// is cut at the first of these errors, and its terms are integrated to the second.
inline constexpr double precision_of_kernel_series = 1e-6, precision_of_kernel_terms = 1e-9;

/// f at each row of `inputs`, which are in the problem's coordinates.
Vector function_of(const Problem& problem, ParticleView particles, const Matrix& inputs);

/// The kernels of orbits between each row of `a` and each of `b`, which are in the orbits' coordinates.
/// `cosines` are those between the inputs' parts x_⊥. At D = ∞ they are the kernels of the dimension-free
/// model, as functions of z alone. See docs/methods/symmetry.md.
Kernels orbit_kernels(const Problem& problem, const Particles& particles, const Matrix& a, const Matrix& b,
                      const Matrix& cosines, Index most_terms = 24);

/// Between parallel x_⊥ the error of a gate's series falls only as terms^(−1/2). With this many times fewer
/// terms, the change is then that error.
inline constexpr Index coarsening_of_series = 4;

}  // namespace rhoflow
