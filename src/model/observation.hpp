#pragma once

#include "record/layout.hpp"
#include "record/sink.hpp"

namespace rhoflow {

/// The one record that is the same to the bit on every processor.
inline constexpr const char* checksum_dataset = "/integrity/checksum";

/// Where the caller's observables are recorded, each under its name.
inline constexpr const char* observed_group = "/observed/";

/// All that a model records of a run. It measures each frame from the weights alone, so it cannot disturb the
/// run, and whatever it stored can be checked later.
class Observation {
 public:
  virtual ~Observation() = default;

  /// Adds its datasets. Those of each frame have "time" as their first axis. Among them are the blocks of the
  /// state, `checksum_dataset`, and the loss, objective, test_loss and speed in /diagnostics. The kernel
  /// matrices are too large for every frame, so they have an axis of their own: "kernel_frame".
  virtual void declare(Layout& layout) const = 0;

  /// Fills the datasets of one frame, of one kernel frame, or both. A sink that is not wanted is null.
  virtual void record(double time, const Vector& weights, Sink* frame, Sink* kernel_frame) = 0;
};

}  // namespace rhoflow
