#pragma once

#include <string>

#include "models/two_layer/optimum/sphere_potential.hpp"
#include "rhoflow/data.hpp"

// What networks of any width can do on the rows. Their f is homogeneous. Its even part, f(x) + f(−x), can
// take any value on each plane's normal, unless σ is linear. Its odd part is linear.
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
  std::vector<Index> tied_;  ///< The planes on which the odd part must be right.
  double linear_gain_ = 0;   ///< The most that its coefficients are, for values of length 1 on those.
  Vector bump_norms_;        ///< Of an even function that is 1 on one plane's normal, and 0 on the others'.
};

}  // namespace rhoflow
