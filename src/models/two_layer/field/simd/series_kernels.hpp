#pragma once

#include "support/simd/target.hpp"

namespace rhoflow::simd {

/// Neurons that are pulled, with a column for each. `count` is a multiple of `widest`.
struct SeriesProbes {
  const double* units;   ///< A row for each component of their directions.
  const double* slopes;  ///< Row n has the Hermite coefficient a′_n of σ′.
  double* moments;  ///< Row n gets Σ A_n cⁿ over the sources, where c is the product of the directions.
  double* pulls;    ///< A row for each component gets Σ (Σ_n a′_n B_n cⁿ) times the source's direction.
  Size count, stride;
};

/// Neurons that pull, with a row for each.
struct SeriesSources {
  const double* units;
  const double* values;  ///< A_n, in rows of `terms`.
  const double* slopes;  ///< B_n
  Size count;
};

/// Mehler's series of every pair, to `terms` terms. It adds to the probes' moments and pulls.
void add_series_terms(const SeriesProbes& probes, const SeriesSources& sources, Size dim, Size terms);

}  // namespace rhoflow::simd
