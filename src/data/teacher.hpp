#pragma once

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow {

/// The probabilists' Hermite polynomial He_k(z).
double hermite(Index degree, double z);

/// Throws InputError unless each neuron has a degree in range and a unit Θ.
void require_hermite_teacher(const Data& data);

/// The teacher's output on inputs in the user's units. It appends the bias input if they lack it.
Vector teach(const Data& data, const Matrix& inputs);

/// The teacher of the `[teacher]` keys, with a last component for the biases if it has any.
Particles generate_teacher(const Config::Teacher& keys, Index dim, Index seed);

/// Each neuron's degree from `teacher.hermite`, or none without that key. Makes the directions exactly unit,
/// and refuses those that are not nearly so.
std::vector<Index> settle_hermite(const Config& config, Particles& teacher);

}  // namespace rhoflow
