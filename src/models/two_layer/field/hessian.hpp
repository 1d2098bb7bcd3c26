#pragma once

#include "rhoflow/problem.hpp"

// The Hessian of the loss on a smooth field. A particle's d + 1 weights w = (Θ, θ) stand together here, and
// ψ_j(x) = ∂(θ_j σ(x·Θ_j))/∂w_j is its tangent feature. With the loss's curvature ℓ″,
//
//     ∂²L/∂w_j∂w_k = μ_j μ_k E[ℓ″ ψ_j ψ_kᵀ] − δ_jk μ_j E[r ∂ψ_j/∂w_j].
//
// The first term is the Gauss–Newton matrix. The second couples no two particles.
namespace rhoflow {

struct SampleHessian {
  Matrix features;  ///< ψ on each row: n × m(d + 1).
  Matrix blocks;    ///< −E[r ∂ψ_j/∂w_j], one below the other: m(d + 1) × (d + 1).
};

/// For a smooth activation, in the given residual.
SampleHessian sample_hessian(const Matrix& inputs, const Activation& activation, const Particles& particles,
                             const Vector& residual);

struct PopulationHessian {
  Matrix gauss_newton;  ///< E[ψ ψᵀ]: m(d + 1) × m(d + 1).
  Matrix blocks;        ///< As for a sample.
};

/// On the Gaussian population. `particles` is the whole network, not a shard.
PopulationHessian population_hessian(const Problem& problem, const Particles& particles);
/// Its first part alone.
Matrix population_gauss_newton(const Problem& problem, const Particles& particles);

// Its two parts where ReLU's own closed forms do not serve.
Matrix gaussian_gauss_newton(const Problem& problem, const Particles& particles);
Matrix gaussian_blocks(const Problem& problem, const Particles& particles);

/// Both, for a problem that has_orbit_field().
PopulationHessian differenced_hessian(const Problem& problem, const Particles& particles);

/// Writes a particle's block, from ∇Φ and ∇²Φ at its Θ.
void fill_block(double outer, const Vector& gradient, const Matrix& curvature, Eigen::Ref<Matrix> block);

}  // namespace rhoflow
