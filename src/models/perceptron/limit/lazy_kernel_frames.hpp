#pragma once

#include "commands/limit/refiner.hpp"

namespace rhoflow::deep {

/// What a run records of its kernels, in the kernel frames of the lazy limit. Only weight decay changes them.
class LazyKernelFrames {
 public:
  /// `shrinkage` is the factor on the weights in each frame. The matrices are left out if they would take
  /// more than `bytes`. The study must outlive it.
  LazyKernelFrames(const Study& study, const Vector& shrinkage, double bytes);

  bool has_matrices() const { return has_matrices_; }
  void declare(Layout& layout) const;

 private:
  const Study& study_;
  Parts parts_;
  Estimate estimate_;
  bool has_matrices_;
};

}  // namespace rhoflow::deep
