#pragma once

#include <vector>

#include "rhoflow/run_file.hpp"

namespace rhoflow::deep {

/// h ↦ weights h + bias
struct AffineLayer {
  Matrix weights;
  Vector bias;  ///< Empty if it has none.
};

/// A perceptron's f as layers with σ between them, from inputs to outputs in the user's units. If a network
/// without biases needs one to shift its outputs, every layer gets one.
std::vector<AffineLayer> affine_layers(const RunFile& file, const Encoding& encoding, const Vector& weights);

}  // namespace rhoflow::deep
