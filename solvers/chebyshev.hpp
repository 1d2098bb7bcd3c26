#pragma once

#include <functional>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// One step of the second-order Runge–Kutta–Chebyshev formula (Sommeijer, Shampine and Verwer, 1998). With s
/// stages it is stable for −0.65 (s² − 1) ≤ hλ ≤ 0.
template <class State>
class ChebyshevStepOn {
 public:
  using System = std::function<void(const State& state, State& velocity)>;

  /// The longest h |λ| at which this many stages are stable.
  static double reach(Index stages);
  /// The fewest stages, at least 2, that are stable up to h |λ| = `reach`.
  static Index stages_for(double reach);

  /// From `state` and its `velocity` to `end`, in `stages` − 1 calls of `system`.
  void take(const System& system, const State& state, const State& velocity, double size, Index stages,
            State& end);

 private:
  State last_, before_last_, point_, slope_;
};

using ChebyshevStep = ChebyshevStepOn<Vector>;

}  // namespace rhoflow
