#pragma once

#include <vector>

#include "curvature/hessian_operator.hpp"

namespace rhoflow {

struct Eigenpair {
  double value = 0;
  Vector vector;        ///< Of length 1.
  double residual = 0;  ///< |H v − λ v|: some eigenvalue is within this of λ.
};

/// Each list runs from its end of the spectrum inwards, and counts multiplicities.
struct Extremes {
  std::vector<Eigenpair> least, greatest;
};

struct Wanted {
  Index least = 0, greatest = 0;
  /// The budget of Hessian–vector products for each eigenvalue. Past it, a larger residual is accepted.
  Index products = 0;
};

/// By the Lanczos method, or from the dense matrix if forming that takes fewer products. Each list has at
/// most directions() entries. Throws InputError if the operator is not finite.
Extremes extreme_eigenpairs(HessianOperator& hessian, const Wanted& wanted);

/// The greatest eigenvalue; NaN if there is none, or the operator is not finite.
double sharpness(HessianOperator& hessian);

}  // namespace rhoflow
