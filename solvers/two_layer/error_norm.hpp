#pragma once

#include "rhoflow/problem.hpp"

namespace rhoflow {

struct DeviceView;

/// The size of an error in the weights, free of units. It is the larger of
/// - the mass-weighted root mean square of each particle's error relative to its own size, which keeps tiny
///   starts under control; a particle that has shrunk is measured against the typical size instead;
/// - the error that it can make in f, relative to the target, which matters when a few particles carry f,
///   or when large ones cancel.
class ErrorNorm {
 public:
  explicit ErrorNorm(const Problem& problem);

  /// Infinite unless `error` is finite. `loss` is that of the particles.
  double operator()(ParticleView particles, const Vector& error, double loss) const;
  double operator()(const DeviceView& particles, const DeviceView& error, double loss) const;

  /// The scale of f: the target's, or the residual's while that is larger.
  double function_scale(double loss) const;

 private:
  double typical_square(double second_moment) const;
  double of_sums(Vector sums, ParticleView particles, double loss) const;

  Scales scales_;
  double total_mass_;
  double start_moment_;
  /// Whether to weight the particles equally, and not by mass. An orbit of almost no mass stands for a tail
  /// of the start that may come to dominate f.
  bool weighs_alike_;
};

}  // namespace rhoflow
