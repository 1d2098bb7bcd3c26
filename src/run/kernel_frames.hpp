#pragma once

#include <vector>

#include "record/layout.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Chooses which frames hold the kernel matrices: `count` of them, evenly spread. An extended run keeps those
/// that it had at its old end, and adds the later ones of an even spread over the whole run.
class KernelFrames {
 public:
  explicit KernelFrames(Index count) : count_(count) {}

  /// Keeps the kernel frames that `earlier` had when it last ended, and records that end time in `layout` for
  /// later resumptions. Returns whether there were any.
  bool inherit(const RunFile& earlier, Layout& layout);

  /// The kernel frames of a complete run of `frames` frames.
  std::vector<Index> of_run(Index frames) const;
  /// Those that are already known in a run to rest, whose number of frames is not.
  std::vector<Index> of_open_run() const;
  /// The most that there can be.
  Index capacity() const { return count_ + std::ssize(inherited_); }

 private:
  Index count_;
  std::vector<Index> inherited_;
};

}  // namespace rhoflow
