#pragma once

#include <memory>

namespace rhoflow {

class ActivationTable;

/// σ, the same for every particle. The default is ReLU, and make_flow() gives the others.
struct Activation {
  int row = 0;            ///< Its index in the library's table of activations.
  double blob_width = 0;  ///< ε of `blob`, which is ReLU averaged over Θ + ε N(0, I).
  double leak = 0;        ///< The slope for z < 0 of a homogeneous σ, whose slope for z > 0 is 1.
  /// The polynomial pieces of a user's own σ.
  std::shared_ptr<const ActivationTable> table{};

  /// Whether σ(cz) = cσ(z) for c > 0, which gives the balance law.
  bool is_homogeneous() const;
  /// Whether σ′ jumps somewhere.
  bool has_kink() const;
  /// Whether σ(z) = max(z, 0), which has closed forms and kernels of its own.
  bool is_relu() const { return is_homogeneous() && leak == 0; }
  bool is_linear() const { return is_homogeneous() && !has_kink(); }
  bool operator==(const Activation&) const = default;
};

}  // namespace rhoflow
