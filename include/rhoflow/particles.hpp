#pragma once

#include "rhoflow/activation.hpp"
#include "rhoflow/arrays.hpp"

namespace rhoflow {

class Communicator;

/// Where some particles stand among those of a network that the program has spread over MPI ranks.
struct Shard {
  const Communicator* ranks = nullptr;  ///< Null if they are the whole network.
  Index first = 0, total = 0;
};

/// Particles whose numbers are held elsewhere. `weights` is every inner weight, then every outer weight.
struct ParticleView {
  const double* weights = nullptr;
  const double* masses = nullptr;
  Index count = 0;
  Index dim = 0;
  Shard shard{};

  Index total() const { return shard.ranks != nullptr ? shard.total : count; }
  MatrixView inner() const { return {weights, count, dim}; }
  VectorView outer() const { return {weights + count * dim, count}; }
  VectorView mass() const { return {masses, count}; }
};

/// The network f(x) = Σ_j μ_j θ_j σ(x·Θ_j): inner weights Θ, outer weights θ and fixed masses μ.
class Particles {
 public:
  Particles() = default;
  /// All weights zero, all masses 1/count.
  Particles(Index count, Index dim);
  Particles(const Matrix& inner, const Vector& outer, const Vector& mass, const Shard& shard = {});

  Index count() const { return mass_.size(); }
  Index dim() const { return dim_; }
  const Shard& shard() const { return shard_; }
  Shard& shard() { return shard_; }
  /// count(), over all the shards.
  Index total() const { return with(weights_).total(); }

  MatrixView inner() const { return {weights_.data(), count(), dim_}; }
  MatrixSpan inner() { return {weights_.data(), count(), dim_}; }
  VectorView outer() const { return {weights_.data() + count() * dim_, count()}; }
  VectorSpan outer() { return {weights_.data() + count() * dim_, count()}; }
  const Vector& mass() const { return mass_; }
  Vector& mass() { return mass_; }

  /// The state of the flow: every inner weight, then every outer weight. Velocities have the same layout.
  const Vector& weights() const { return weights_; }
  Vector& weights() { return weights_; }

  /// These masses with other weights.
  ParticleView with(const Vector& weights) const {
    return {weights.data(), mass_.data(), count(), dim_, shard_};
  }
  operator ParticleView() const { return with(weights_); }

 private:
  Vector weights_;
  Vector mass_;
  Index dim_ = 0;
  Shard shard_;
};

/// f at each row of `inputs`, with ReLU.
Vector network(ParticleView particles, const Matrix& inputs);
/// The same with any activation, such as a problem's `flow.activation`.
Vector network(ParticleView particles, const Matrix& inputs, const Activation& activation);

}  // namespace rhoflow
