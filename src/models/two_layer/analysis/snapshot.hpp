#pragma once

#include <optional>

#include "models/two_layer/analysis/kernels.hpp"
#include "models/two_layer/analysis/motion.hpp"
#include "models/two_layer/analysis/orbit_kernels.hpp"
#include "models/two_layer/measure/orbits.hpp"

namespace rhoflow {

/// What the analyses of one problem share from frame to frame. The problem must outlive it.
struct Workspace {
  explicit Workspace(const Problem& problem)
      : problem(problem), meter(problem), points(problem.points, meter.planes()) {}

  const Problem& problem;
  MotionMeter meter;
  Points points;
};

/// The particles at one time, and what several analyses need of them, computed once and only if asked for.
class Snapshot {
 public:
  Snapshot(Workspace& workspace, double time, const Particles& particles)
      : workspace_(workspace), time_(time), particles_(particles) {}

  Workspace& workspace() const { return workspace_; }
  const Problem& problem() const { return workspace_.problem; }
  double time() const { return time_; }
  const Particles& particles() const { return particles_; }

  const Motion& motion() {
    if (!motion_) motion_ = workspace_.meter.measure(particles_);
    return *motion_;
  }

  /// On the problem's kernel points.
  const Kernels& kernels() {
    if (!kernels_) {
      const Problem& own = problem();
      kernels_ = own.orbits ? orbit_kernels(own, particles_, own.points, own.points, own.orbits->cosines)
                            : measure_kernels(workspace_.points, particles_, motion(), own.flow);
    }
    return *kernels_;
  }

 private:
  Workspace& workspace_;
  double time_;
  const Particles& particles_;
  std::optional<Motion> motion_;
  std::optional<Kernels> kernels_;
};

}  // namespace rhoflow
