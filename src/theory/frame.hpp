#pragma once

#include "analysis/snapshot.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// One frame of a run, read back for analysis. The instruments must outlive it.
struct StoredFrame {
  StoredFrame(const RunFile& file, Index frame, Instruments& instruments)
      : particles(file.particles(frame)), snapshot(instruments, file.times()[frame], particles) {
    if (!particles.weights().allFinite() || !(particles.mass().array() > 0).all()) file.damaged("/measure");
  }
  StoredFrame(const StoredFrame&) = delete;
  StoredFrame& operator=(const StoredFrame&) = delete;

  const Particles particles;
  Snapshot snapshot;
};

}  // namespace rhoflow
