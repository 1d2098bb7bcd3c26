#pragma once

#include <functional>
#include <vector>

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow::deep {

/// What lazy training has done to each eigenvector of Θ(X, X), with a row for each time and a column for
/// each eigenvalue λ. With Θ that of the start,
///
///     f(x) = c f₀(x) + Θ(x, X) (φ(Θ) y − ψ(Θ) f₀(X)).
///
/// Without weight decay c = 1 and φ = ψ. Weight decay shrinks all the weights by a factor s, so a
/// homogeneous network of k layers has c = s^k and the kernel s^(2k − 2) Θ (Lewkowycz and Gur-Ari, 2020).
struct ModeFilters {
  Matrix of_targets, of_start;      ///< φ and ψ
  Matrix targets_left, start_left;  ///< 1 − λφ and c − λψ: what the residual on the rows keeps of each.
  Vector shrinkage, share_of_start;  ///< s and c
};

/// `eigenvalues` are not negative. At an infinite time one that is 0 is not learnt. Throws SolverFailure, or
/// what `check_for_stop` does.
ModeFilters mode_filters(const Config& config, const Data& data, const Vector& eigenvalues,
                         const std::vector<double>& times, const std::function<void()>& check_for_stop);

}  // namespace rhoflow::deep
