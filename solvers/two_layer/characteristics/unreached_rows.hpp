#pragma once

#include <functional>
#include <vector>

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The rows at which no particle is active, so that f = 0. Under the logistic loss they keep the residual ±½
/// while the others' falls by many orders of magnitude. They are left out of the residual's scale, and their
/// rounding errors are masked.
class UnreachedRows {
 public:
  /// None.
  UnreachedRows() = default;
  /// Empty for a loss without an exponential tail, for a leaky σ, or if no row is reached at all. `gross`
  /// bounds the terms that make up f. `fetch` is called only if some row's residual is ±½.
  UnreachedRows(const Problem& problem, const std::function<ParticleView()>& fetch, const Vector& residual,
                double gross);

  /// `values`, with those of `others` on these rows.
  Vector replace(Vector values, const Vector& others) const;
  /// `values`, with 0 on these rows.
  Vector leave_out(Vector values) const;
  /// `change`, with its entries on these rows set to 0 where they are within rounding.
  Vector without_rounding(Vector change) const;

 private:
  std::vector<Index> rows_;
  double rounding_ = 0;
};

}  // namespace rhoflow
