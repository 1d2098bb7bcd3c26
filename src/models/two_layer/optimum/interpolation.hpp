#pragma once

#include <string>

#include "models/two_layer/optimum/sphere_potential.hpp"
#include "rhoflow/data.hpp"

// Which values a network of any width can take on the rows. Its f is homogeneous. The even part, f(x) +
// f(−x), can take any value on each plane's normal, unless σ is linear. The odd part is linear.
namespace rhoflow {

/// Why no network fits the targets, or "".
std::string obstacle_to_fitting(const Arrangement& arrangement, const Sample& sample);
/// Why no network has y f > 0 on every row, or "".
std::string obstacle_to_separating(const Arrangement& arrangement, const Sample& sample);

/// Bounds the Barron norm of a network that removes a small misfit, so that a near fit proves an upper bound
/// on the norm of an exact one. The arrangement must outlive it.
class Correction {
 public:
  explicit Correction(const Arrangement& arrangement);

  /// `misfits` bound |y − f| on each row.
  double norm_for(const Vector& misfits) const;

 private:
  const Arrangement& arrangement_;
  std::vector<Index> tied_;  ///< The planes on which the targets determine the odd part.
  double linear_gain_ = 0;   ///< The norm of the map from values on those to a linear function.
  /// For each plane, the Barron norm of an even function that is 1 on its normal, and 0 on the others'.
  Vector bump_norms_;
};

}  // namespace rhoflow
