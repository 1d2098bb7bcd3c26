#pragma once

#include "rhoflow/particles.hpp"
#include "support/slice.hpp"

namespace rhoflow {

/// This rank's part of Particles(total, dim).
inline Particles blank_shard(const Communicator& ranks, Index total, Index dim) {
  const Slice own = own_slice(ranks, total);
  Particles particles(own.count, dim);
  particles.mass().setConstant(1 / static_cast<double>(total));
  if (ranks.size() > 1) particles.shard() = {&ranks, own.first, total};
  return particles;
}

}  // namespace rhoflow
