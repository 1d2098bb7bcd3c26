#pragma once

#include <vector>

#include "commands/limit/parts.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow {

/// What a limit that runs no model gives at one frame.
struct Reading {
  double loss = 0, objective = 0, test_loss = 0;
  Vector function, fresh_function;  ///< The outputs of each point in turn.
  Matrix rkhs, tangent;             ///< H and K. Only at the kernel frames of curves that have spectra.
};

/// The frames of a limit, and what is measured in them at every level. Its accuracy is that of f among them,
/// or for a model without f that of J and of the observables.
class Curves {
 public:
  /// What not every limit has.
  struct Contents {
    bool has_objective = true, has_spectra = false;
    double objective_unit = 0;  ///< If it is not 0, the accuracy holds for J, in this unit.
    Index fresh_points = 256;   ///< More give a steadier measure of the accuracy, and cost every run more.
  };

  Curves(const Config& config, const Data& data, const Scales& scales, const Contents& contents);

  /// The last is infinite in a limit at rest.
  const std::vector<double>& times() const { return times_; }
  /// Those of the frames in which kernels are measured.
  const std::vector<Index>& kernel_frames() const { return kernel_frames_; }
  bool is_kernel_frame(Index frame) const;
  /// Inputs that are not trained on, since f comes to fit the rows at any width. The population needs none.
  const Matrix& fresh_points() const { return fresh_points_; }
  /// The rms of the target.
  double target() const { return target_; }

  const Parts& parts() const { return parts_; }
  Parts& parts() { return parts_; }
  Index size() const { return parts_.size(); }

  void put(Index frame, const Reading& reading, Vector& values) const;

  /// For each frame, the root mean square of `errors` over its unit, in the worst part that has a unit. That
  /// of f, at the kernel points and at the fresh ones, is the rms of the target.
  Vector relative_sizes(const Vector& errors) const;
  /// The largest of those.
  double relative_size(const Vector& errors) const;

  /// Raises each of `errors` to the largest at its own and the neighbouring frames: an estimate of an error
  /// passes through zero at other times than the error does.
  Vector over_neighbours(const Vector& errors) const;

  /// What rounding alone can do to each of `values`.
  Vector rounding(const Vector& values) const;

 private:
  std::vector<double> times_;
  std::vector<Index> kernel_frames_;
  Matrix fresh_points_;
  double target_;
  Parts parts_;
};

/// What rounding can do to numbers that are each only as exact as the largest of their frame.
/// `cut` is a share of that largest which they lack besides.
Vector rounding_of(const Parts& parts, const Vector& values, double cut = 0);

}  // namespace rhoflow
