#pragma once

#include <optional>

#include "analysis/kernels.hpp"
#include "analysis/motion.hpp"

namespace rhoflow {

/// What the analyses of one problem share from frame to frame. The problem must outlive it.
struct Instruments {
  explicit Instruments(const Problem& problem)
      : problem(problem), meter(problem), points(problem.points, meter.planes()) {}

  const Problem& problem;
  MotionMeter meter;
  Points points;
};

/// The particles at one time, and what several analyses need of them, computed once and only if asked for.
class Snapshot {
 public:
  Snapshot(Instruments& instruments, double time, const Particles& particles)
      : instruments_(instruments), time_(time), particles_(particles) {}

  Instruments& instruments() const { return instruments_; }
  const Problem& problem() const { return instruments_.problem; }
  double time() const { return time_; }
  const Particles& particles() const { return particles_; }

  const Motion& motion() {
    if (!motion_) motion_ = instruments_.meter.measure(particles_);
    return *motion_;
  }

  /// On the problem's kernel points.
  const Kernels& kernels() {
    if (!kernels_) kernels_ = measure_kernels(instruments_.points, particles_, motion(), problem().flow);
    return *kernels_;
  }

 private:
  Instruments& instruments_;
  double time_;
  const Particles& particles_;
  std::optional<Motion> motion_;
  std::optional<Kernels> kernels_;
};

}  // namespace rhoflow
