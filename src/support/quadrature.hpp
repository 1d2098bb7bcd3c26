#pragma once

#include "rhoflow/arrays.hpp"
#include "support/slice.hpp"

namespace rhoflow {

/// `count` unit rows that cover the sphere evenly. Each is uniform over the seeds, so averages over them are
/// unbiased, and different seeds are independent.
///
/// On the circle they are evenly spaced. Elsewhere they are scrambled Sobol points on a hemisphere, each
/// followed by its opposite.
Matrix quadrature_directions(Index count, Index dim, Index seed);
/// Some of those rows, from an even one on.
Matrix quadrature_directions(Index count, Index dim, Index seed, Slice rows);

/// `count` scrambled Sobol points in the open unit cube, unbiased as those directions are. If `count` is a
/// power of two, each half of them is a quadrature too.
Matrix quadrature_points(Index count, Index dim, Index seed);

/// A quadrature over the sphere times a cube.
struct QuadratureNodes {
  Matrix directions;
  Matrix uniforms;  ///< The other coordinates of each direction, in (0, 1).
};

/// `count` scrambled Sobol points, unbiased as those directions are. If `has_opposites`, each is followed by
/// its opposite direction. If `count` is a power of two, each half of them is a quadrature too.
QuadratureNodes quadrature_nodes(Index count, Index dim, Index uniforms, bool has_opposites, Index seed);

/// A randomly shifted rank-1 (Korobov) lattice of `count` points in the unit cube, where `count` is a power
/// of two. Sums over it are unbiased, and exact for low Fourier modes. Its even rows and its odd rows are
/// each a lattice too.
Matrix shifted_lattice(Index count, Index dim, Index seed);

/// The inverse of the standard normal distribution function.
double normal_quantile(double probability);

/// Which half, 0 or 1, row `index` of the directions is in. If `count` is a power of two, each half is
/// distributed as the directions of count/2 are.
Index quadrature_half(Index index, Index count, Index dim);

}  // namespace rhoflow
