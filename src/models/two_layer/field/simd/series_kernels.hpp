#pragma once

#include "support/simd/target.hpp"

namespace rhoflow::simd {

/// One term of Mehler's series. The first has the order 0, and each order is 1 or 2 more than the last.
struct SeriesTerm {
  Size order;
  double least_power;  ///< A pair's series ends before this term if |c|^order is smaller.
};

/// Probes, which are pulled, and sources, which pull. c is the product of two of their directions.
struct SeriesPairs {
  Size probes, sources;  ///< `probes` is a multiple of `widest`.
  /// A row for each source and a column for each probe. Each c is replaced by Σ a′_n B_n cⁿ.
  double* cosines;
  const double* source_slopes;  ///< B_n, with a row for each source and a column for each term.
  const double* probe_slopes;   ///< a′_n, with a row for each term and a column for each probe.
  double* moments;              ///< Laid out as a′_n is. Σ B_n cⁿ⁺¹ over the sources is added to it.
  Size stride;                  ///< From row to row of those two.
};

void sum_series(const SeriesPairs& pairs, const SeriesTerm* terms, Size count);

}  // namespace rhoflow::simd
