#pragma once

#include "activation/gaussian/averager.hpp"
#include "models/two_layer/measure/orbits.hpp"
#include "support/dense.hpp"

namespace rhoflow {

/// x·Θ = centre + spread · η over an orbit, for each orbit in turn at every input.
struct OrbitHeights {
  /// Both have the coordinates of orbits, whose first `signals` are u and z.
  OrbitHeights(const dense::In& inner, const Matrix& inputs, Index signals)
      : centres(inner.rows() * inputs.rows()), spreads(centres.size()) {
    Matrix without_rest = inputs;
    without_rest.col(signals).setZero();
    MatrixSpan as_rows(centres.data(), inner.rows(), inputs.rows());
    if (centres.size() > 0) dense::row_products(inner, without_rest, as_rows);
    const Eigen::ArrayXd rests = inputs.col(signals).cwiseAbs();
    for (Index j = 0; j < inner.rows(); ++j)
      spreads.segment(j * rests.size(), rests.size()) = std::abs(inner(j, signals)) * rests;
  }

  Averager::Range range() const { return Averager::Range::of(centres, spreads); }

  Eigen::ArrayXd centres, spreads;
};

}  // namespace rhoflow
