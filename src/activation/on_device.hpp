#pragma once

#include <memory>

#include "cuda/buffer.hpp"
#include "rhoflow/activation.hpp"

namespace rhoflow::cuda {

/// An activation for arrays on the device, with the formulas of its vector code. Those that live at one time
/// share their tables, so holding one spares the others an upload.
class DeviceActivation {
 public:
  explicit DeviceActivation(Activation activation);

  /// Turns each of `count` heights z in `values` into σ(z), and writes σ′(z) unless `slopes` is null. With a
  /// width, `values` is a row-major matrix, and `spreads` has the width times |x| for each of its columns.
  void apply(double* values, double* slopes, Size count, const double* spreads = nullptr,
             Size columns = 1) const;

 private:
  Activation activation_;
  std::shared_ptr<const Buffer<double>> numbers_;  ///< A user's table, or the series of erfc.
};

}  // namespace rhoflow::cuda
