#pragma once

#include "rhoflow/activation.hpp"
#include "rhoflow/arrays.hpp"
#include "support/random.hpp"

namespace rhoflow {

/// σ(z) = odd · z + even · |z|, which is every homogeneous activation.
struct Slopes {
  double odd = 0.5, even = 0.5;
};

inline Slopes slopes_of(const Activation& activation) {
  return {(1 + activation.leak) / 2, (1 - activation.leak) / 2};
}

/// Searches for the largest |Φ(w)| over |w|₁ = 1, where Φ(w) = Σ_i r_i σ(x_i·w) / n. Both Φ and |w|₁ are
/// linear between the planes x_i·w = 0 and w_k = 0, so it lies on a ray where d − 1 of them meet. As the
/// simplex method does, the search goes from such a vertex along an edge, but to the best vertex on that
/// edge's whole line.
class L1Peak {
 public:
  L1Peak(const Matrix& inputs, const Slopes& slopes);

  /// |Φ(w)| / |w|₁
  double height(const Vector& residual, const Vector& direction) const;

  /// The largest value that about `budget` multiplications find, by ascent from the best axes and then from
  /// random neighbours of the best vertex. It is a lower bound, and exact in one and two dimensions.
  /// Thread-safe.
  double search(const Vector& residual, double budget, Random random) const;

 private:
  class Climb;

  Matrix columns_;  ///< The inputs, transposed.
  Vector sizes_;    ///< |x_i|∞
  Slopes slopes_;
};

}  // namespace rhoflow
