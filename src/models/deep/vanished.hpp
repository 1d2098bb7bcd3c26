#pragma once

#include <vector>

#include "models/deep/setup.hpp"

namespace rhoflow::deep {

/// The neurons that are at 0, or at rest are bound for 0. Around them a homogeneous σ with a kink gives J a
/// cone: J changes by t² (κ − gain)/2 along the unit ray t (incoming, outgoing), and the gain depends on the
/// ray in a way that no matrix gives.
struct Vanished {
  std::vector<bool> is_vanished;  ///< For the neurons of each hidden layer in turn.
  std::vector<Index> places;      ///< Of all their weights.
  Vector ray;                     ///< That of the largest gain found, in the variables W/√η; or empty.
};

/// Finds them, for such a σ, and sets their weights to 0.
Vanished remove_vanished(const Setup& setup, Vector& weights);

/// So short a step along a ray opens its gates, and changes nothing else.
inline constexpr double minute_step = 1e-40;

}  // namespace rhoflow::deep
