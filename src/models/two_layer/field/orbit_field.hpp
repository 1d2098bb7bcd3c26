#pragma once

#include "rhoflow/field.hpp"

namespace rhoflow {

/// Whether a population's particles are orbits, or its target is a formula. It then has one of the fields
/// below, and none of the closed forms of a teacher's Hessian.
inline bool has_orbit_field(const Problem& problem) {
  return problem.orbits || problem.formula;
}

/// For Gaussian inputs, and any activations. Two orbits interact as their neurons do on average:
///
///     U((u, s), (u′, s′)) = E U(Θ, Θ′),    Θ·Θ′ = u·u′ + s s′ ξ,
///
/// where ξ is one coordinate of a uniform point on the unit sphere of ℝ^D. The mean is a Gauss rule in ξ,
/// whose nodes are called rings. Plain neurons are the case of one ring, at ξ = 1. Their series are cut at
/// `precision`, or at rounding. Orbits have a precision of their own.
std::unique_ptr<Field> make_orbit_field(const Problem& problem, double precision = 0);

/// Whether make_field() gives that one.
bool takes_orbit_field(const Problem& problem);

/// For Boolean inputs at D = ∞, where the rest of x·Θ is s N(0, 1): a sum over the corners of the cube.
std::unique_ptr<Field> make_cube_field(const Problem& problem);

/// E y² without the noise, for either.
double target_mean_square(const Problem& problem);

/// At D = ∞ a component of u that feels no force stays 0. That is often a saddle, so this zeroes the rounding
/// errors in the force that would make the flow leave it. `pulls` begin with ∇Φ at each of `inner`, and
/// `size` is the rms of y.
void hold_unpulled(MatrixView inner, Index signals, double size, Matrix& pulls);

}  // namespace rhoflow
