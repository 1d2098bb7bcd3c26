#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "models/two_layer/kinks/frozen_residual.hpp"
#include "models/two_layer/kinks/walker.hpp"
#include "rhoflow/particles.hpp"

namespace rhoflow {

/// A Walker for each thread, which is started at each particle's direction in turn. The heights over all the
/// planes and the sums of their pulls, which are most of the arithmetic, are computed for a batch at a time.
class WalkerPool {
 public:
  struct Visit {
    Index particle;
    double inner_length;    ///< If it is 0 there is no direction, and the walker is not started.
    const double* heights;  ///< normal · Θ/|Θ| for each plane.
    Walker& walker;
  };
  using Visitor = std::function<void(const Visit&)>;

  explicit WalkerPool(const Planes& planes);
  ~WalkerPool();

  /// Visits all the particles, on all threads.
  void visit_all(ParticleView particles, const FrozenResidual& residual, const Visitor& visitor);

  /// Visits some of them in order, from a task of a parallel loop that was preceded by prepare().
  void visit(ParticleView particles, Index first, Index count, const FrozenResidual& residual,
             const Visitor& visitor);
  void prepare();

  /// The rough cost of visiting one particle, in multiplications.
  double cost() const;

 private:
  struct Workspace;

  const Planes& planes_;
  Index batch_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
};

}  // namespace rhoflow
