#pragma once

#include <optional>
#include <vector>

#include "record/sink.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow::deep {

/// A deep network's kernels at the kernel points, at one time.
struct LayerKernels {
  std::vector<Matrix> parts;  ///< Of K.
  std::vector<Matrix> of_features;
  Vector movement;  ///< Of each layer's features, over their size at the start.
};

/// The datasets that are made of those, in a run or in a limit.
class KernelRecords {
 public:
  KernelRecords(const Data& data, std::vector<Matrix> first_of_features);

  /// They lie along the axes of the kernel points, and "part" and "feature_layer".
  static void declare(Layout& layout);
  /// Either sink may be null.
  void record(const LayerKernels& kernels, Sink* frame, Sink* kernel_frame) const;

 private:
  std::optional<Matrix> targets_;
  std::vector<Matrix> first_of_features_;
};

}  // namespace rhoflow::deep
