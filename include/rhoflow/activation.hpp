#pragma once

namespace rhoflow {

/// σ, the same for every particle.
struct Activation {
  /// `blob` is ReLU averaged over Θ + ε N(0, I), which spreads x·Θ by ε|x|.
  enum class Kind { relu, tanh, erf, softplus, blob };

  Kind kind = Kind::relu;
  double blob_width = 0;  ///< ε

  /// Only ReLU has kinks, and only it is homogeneous.
  bool is_relu() const { return kind == Kind::relu; }
  bool operator==(const Activation&) const = default;
};

}  // namespace rhoflow
