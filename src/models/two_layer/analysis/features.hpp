#pragma once

#include <string_view>

#include "models/two_layer/analysis/snapshot.hpp"

// Every kernel is Σ_j a_j σ(x·Θ_j) σ(x'·Θ_j) + b_j α_j(x) α_j(x') x·x' for some weights a and b. So it can
// be applied to a function in two passes over the particles, O(nmd), and never formed.
namespace rhoflow {

enum class Kernel { rkhs, tangent, inner, outer };

/// "H", "K", "K_inner" or "K_outer".
std::string_view name(Kernel kernel);
const Matrix& matrix_of(const Kernels& kernels, Kernel kernel);

/// The kernel of the ridge formula: K_outer, or K_inner if the outer layer is frozen.
Kernel learned_kernel(const Flow& flow);

/// A number and a vector for each particle. As a function it is Σ_j outer_j σ(x·Θ_j) + α_j(x) x·inner_j.
struct Coefficients {
  Vector outer;
  Matrix inner;  ///< Empty if it is all 0.
};

/// Σ_i c_i σ(x_i·Θ_j) and Σ_i c_i α_j(x_i) x_i. For c = r/n these are Φ(Θ_j) and g_j = ∇Φ(Θ_j).
Coefficients correlate(Snapshot& snapshot, const Points& points, const Vector& weights);

/// Φ(Θ_j) and g_j, from the snapshot's motion.
Coefficients residual_correlations(Snapshot& snapshot);

/// The coefficients of k c, given the correlations of c.
Coefficients apply_kernel(const Snapshot& snapshot, Kernel kernel, Coefficients correlations);

/// ⟨c, k c⟩, given the correlations of c.
double quadratic_form(const Snapshot& snapshot, Kernel kernel, const Coefficients& correlations);

/// The function at the rows of `inputs`.
Vector evaluate(Snapshot& snapshot, const Coefficients& function, const Matrix& inputs);

/// The kernel itself, between each row of `a` and each row of `b`. The particles must be on one rank.
Matrix kernel_between(Snapshot& snapshot, Kernel kernel, const Matrix& a, const Matrix& b);

inline double rms(const Vector& values) {
  return values.stableNorm() / std::sqrt(values.size());
}

}  // namespace rhoflow
