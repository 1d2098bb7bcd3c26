#pragma once

#include "support/simd/target.hpp"

namespace rhoflow::simd {

/// Unit normals, padded with zeros to a multiple of eight in both number and length.
struct Normals {
  const double* rows;   ///< Row-major, `width` apart.
  const double* tiles;  ///< Packed tiles of `dim` components.
  Size count;           ///< Padded.
  Size dim;
  Size width;
  /// Normal i is 0 from component i + lead on. This saves work when the normals form a triangular matrix, as
  /// they do in a basis of the rows' span.
  Size lead;

  Size length(Size plane) const { return plane + lead < dim ? plane + lead : dim; }
};

/// heights[j][i] = normal_i · directions[j], for directions that are `width` apart.
void plane_heights(const Normals& normals, const double* directions, Size count, double* heights);

/// pulls[i] = above[i] if heights[i] > gap, below[i] if heights[i] < −gap, and otherwise 0.
void choose_pulls(const double* heights, const double* above, const double* below, Size count, double gap,
                  double* pulls);

/// forces[j] = Σ_i pulls[j][i] normal_i, for forces that are `width` apart.
void sum_pulls(const Normals& normals, const double* pulls, Size count, double* forces);

/// Lists the i with |heights[i]| ≤ reach, and returns how many there are.
Size planes_within(const double* heights, Size count, double reach, Size* planes);

/// rates[k] = normal_{planes[k]} · vector
void listed_dots(const Normals& normals, const Size* planes, Size count, const double* vector, double* rates);

/// vector += Σ_k amounts[k] normal_{planes[k]}
void add_listed(const Normals& normals, const Size* planes, Size count, const double* amounts,
                double* vector);

}  // namespace rhoflow::simd
