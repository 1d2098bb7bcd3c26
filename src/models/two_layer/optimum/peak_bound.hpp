#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/two_layer/optimum/sphere_potential.hpp"

namespace rhoflow {

/// Upper bounds on the largest |Σ_i w_i σ(x_i·u)| over unit u, which are proofs: docs/methods/optimum.md has
/// the argument. Work is counted in multiplications, and does not depend on the threads.
class PeakBound {
 public:
  /// The arrangement must outlive it.
  PeakBound(const Arrangement& arrangement, const Vector& weights);

  /// A bound from an eigenvalue, which is cheap in any dimension, and a few times too large.
  double by_relaxation() const;

  struct Forecast {
    double work = 0;     ///< Of by_branching(); infinite if it is far over the most that was allowed.
    double seconds = 0;  ///< The same on one thread.
  };
  Forecast forecast(double threshold, double most_work) const;

  struct Proof {
    double bound = 0;
    bool is_complete = true;  ///< The bound is then the threshold or less, or else the maximum itself.
    std::vector<UnitNeuron> above{};  ///< Some directions in which the threshold is exceeded.
  };
  /// Branch and bound, which prunes every cone whose bound is under `threshold`. It ends early, with a weaker
  /// bound, once `is_over` holds for the work so far. That is called on any thread, and `report` on the
  /// caller's.
  Proof by_branching(double threshold, const std::function<bool(double work)>& is_over,
                     const std::function<void(double share_done)>& report = {}) const;

 private:
  std::array<SpherePotential, 2> potentials_;  ///< Φ and −Φ
};

}  // namespace rhoflow
