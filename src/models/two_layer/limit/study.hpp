#pragma once

#include <memory>

#include "commands/limit/refiner.hpp"
#include "models/two_layer/limit/start_law.hpp"

namespace rhoflow {

/// A study of two layers. The problem must outlive it.
struct ParticleStudy : Study {
  const Problem& problem;
  StartLaw law{config, problem};

  /// The start of replicate `index` of a width.
  Particles start(Index width, Index index) const { return law.quadrature(width, seed_of(width, index)); }
};

/// The spectral solver on finer and finer grids.
std::unique_ptr<Refiner> make_grid_refiner(ParticleStudy study);

}  // namespace rhoflow
