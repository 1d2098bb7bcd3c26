#pragma once

#include "data/blank_shard.hpp"
#include "rhoflow/particles.hpp"
#include "support/slice.hpp"

// Under MPI each rank holds a run of consecutive particles. A sum over particles must then be a sum over
// `ranks_of` them too, and a choice that depends on their number must use total().
namespace rhoflow {

inline const Communicator& ranks_of(ParticleView particles) {
  return particles.shard.ranks != nullptr ? *particles.shard.ranks : Communicator::alone();
}

inline Particles particles_of(ParticleView view) {
  Particles particles(view.count, view.dim);
  particles.weights() = VectorView(view.weights, particles.weights().size());
  particles.mass() = view.mass();
  particles.shard() = view.shard;
  return particles;
}

/// Every rank's rows, on every rank.
inline Matrix join_rows(const Communicator& ranks, const Matrix& own) {
  const Vector all = ranks.join(VectorView(own.data(), own.size()));
  return MatrixView(all.data(), all.size() / own.cols(), own.cols());
}

/// The whole network on every rank, for when it is known to be small.
inline Particles joined(const Particles& particles) {
  const Communicator& ranks = ranks_of(particles);
  return {join_rows(ranks, particles.inner()), ranks.join(particles.outer()), ranks.join(particles.mass())};
}

inline double total_mass(ParticleView particles) {
  return ranks_of(particles).sum(particles.mass().sum());
}

/// Σ μ_j values_j
template <class Values>
double integral(ParticleView particles, const Values& values) {
  return ranks_of(particles).sum(particles.mass().dot(values));
}

/// The index of the first of them in their network. A whole network can have a `first` too, which only
/// chooses its thermal noise.
inline Index first_in_network(ParticleView particles) {
  return particles.shard.ranks != nullptr ? particles.shard.first : 0;
}

}  // namespace rhoflow
