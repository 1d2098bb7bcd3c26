#pragma once

#include "solvers/two_layer/characteristics/advector.hpp"

namespace rhoflow {

/// An Advector that keeps its states on the GPU, if one is in use and has kernels for this flow. It copies to
/// the host only the particles that need a Walker. Otherwise the host's Advector.
std::unique_ptr<Advector> make_advector(const Problem& problem, const Planes& planes,
                                        WalkerPool& walker_pool);

}  // namespace rhoflow
