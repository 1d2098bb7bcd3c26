#pragma once

#include "rhoflow/particles.hpp"

namespace rhoflow {

/// Counts the distinct directions among the heaviest particles that hold 99% of the weight. Going down by
/// weight, a particle counts if it points more than 1° away from all that were counted before. NaN past 4096
/// directions, ten million particles, or `budget` multiplications.
double count_directions(const Particles& particles, const Vector& weights, double budget);

}  // namespace rhoflow
