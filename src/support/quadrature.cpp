#include "support/quadrature.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "support/cancel.hpp"
#include "support/in_doubles.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

constexpr double pi = std::numbers::pi;
constexpr Index sobol_dimensions = boost::random::default_sobol_table::max_dimension;

Matrix ring(Index count, Index seed, Slice rows) {
  Matrix directions(rows.count, 2);
  const double offset = Random(seed, Purpose::quadrature).uniform();
  for (Index k = 0; k < rows.count; ++k) {
    check_cancelled();
    const double angle = 2 * pi * (static_cast<double>(rows.first + k) + offset) / static_cast<double>(count);
    directions.row(k) << std::cos(angle), std::sin(angle);
  }
  return directions;
}

// Owen's (1995) nested scrambling of one coordinate of 2^depth Sobol points: each binary digit is flipped at
// random, by a choice that depends on the digits above it.
class Scramble {
 public:
  Scramble(Random random, int depth) : random_(random), depth_(depth), flips_(std::size_t{1} << depth) {
    check_cancelled();
    for (auto&& flip : flips_) flip = (random_.bits() & 1) != 0;
  }

  double operator()(std::uint64_t digits) {
    std::uint64_t node = 1, cell = 0;
    for (int level = 0; level < depth_; ++level) {
      const std::uint64_t digit = (digits >> (63 - level)) & 1;
      cell = 2 * cell + (flips_[node] ? 1 - digit : digit);
      node = 2 * node + digit;
    }
    // No two points share a cell, so their lower digits are independent.
    return std::ldexp(static_cast<double>(cell) + random_.uniform(), -depth_);
  }

 private:
  Random random_;
  int depth_;
  std::vector<bool> flips_;
};

// Points of the unit cube. Coordinates past the end of Sobol's table are independent.
Matrix scrambled_sobol(Index count, Index dim, Index seed, Slice rows) {
  Matrix points(rows.count, dim);
  if (points.size() == 0) return points;
  const Index tabled = std::min(dim, sobol_dimensions);
  int depth = 0;
  while ((Index{1} << depth) < count) ++depth;
  std::vector<Scramble> scrambles;
  for (Index k = 0; k < dim; ++k)
    scrambles.emplace_back(Random(seed, Purpose::quadrature, k + 1), k < tabled ? depth : 0);
  boost::random::sobol sobol(tabled);
  for (Index i = 0; i < rows.first + rows.count; ++i) {
    check_cancelled();
    auto point = points.row(std::max<Index>(i - rows.first, 0));
    // Boost leaves out the first Sobol point, the origin, without which the rest are not evenly stratified.
    for (Index k = 0; k < dim; ++k) point[k] = scrambles[k](i > 0 && k < tabled ? sobol() : 0);
  }
  return points;
}

// An equal-area map from the cube of dimension d − 1. Of a uniform unit vector in n dimensions, the first
// two components have a uniform angle, and the length of the rest is a uniform number to the 1/(n − 2).
void map_to_hemisphere(const double* cube, VectorSpan direction) {
  const Index dim = direction.size();
  double length = 1;
  for (Index k = 0; k < dim; k += 2) {
    const Index left = dim - k;
    if (left == 1) {
      direction[k] = length;
      return;
    }
    const double angle = (left == 2 ? pi : 2 * pi) * cube[k];
    const double rest = left == 2 ? 0 : std::pow(cube[k + 1], 1 / static_cast<double>(left - 2));
    const double radius = length * std::sqrt((1 - rest) * (1 + rest));
    direction[k] = radius * std::cos(angle);
    direction[k + 1] = radius * std::sin(angle);
    length *= rest;
  }
}

// A reflection in a random plane keeps the map's poles away from the axes, where data often has structure.
class Hemisphere {
 public:
  Hemisphere(Index dim, Index seed) {
    Random random(seed, Purpose::quadrature);
    mirror_ = random.unit_vector(dim);
    // An odd last row has no opposite, so it must be as likely in one hemisphere as in the other.
    side_ = random.uniform() < 0.5 ? -1 : 1;
  }

  void place(const double* cube, VectorSpan direction) const {
    check_cancelled();
    map_to_hemisphere(cube, direction);
    direction = side_ * (direction - 2 * direction.dot(mirror_) * mirror_);
  }

 private:
  Vector mirror_;
  double side_;
};

// The squared worst-case error P₂ of the lattice k (1, a, a², …)/count, for functions whose Fourier
// coefficients fall as the product of the inverse frequencies. It is a sum of products of the second
// Bernoulli polynomial (Sloan and Joe, 1994, Lattice Methods for Multiple Integration).
double lattice_error(Index count, Index dim, Index multiplier) {
  double sum = 0;
  for (Index k = 0; k < count; ++k) {
    double term = 1;
    for (Index axis = 0, place = k; axis < dim; ++axis, place = place * multiplier % count) {
      const double x = static_cast<double>(place) / static_cast<double>(count);
      term *= 1 + 2 * pi * pi * (x * x - x + 1.0 / 6);
    }
    sum += term;
  }
  return sum / static_cast<double>(count) - 1;
}

// The best of up to about `most_candidates` odd multipliers, for the lattice and for its halves.
Index korobov_multiplier(Index count, Index dim) {
  constexpr Index most_candidates = 128;
  const Index stride = 2 * std::max<Index>(1, count / (4 * most_candidates) | 1);
  Index best = 1;
  double least = HUGE_VAL;
  for (Index multiplier = 1; dim > 1 && multiplier < count / 2; multiplier += stride) {
    check_cancelled();
    const double error =
        lattice_error(count, dim, multiplier) + lattice_error(count / 2, dim, multiplier) / 8;
    if (error >= least * (1 - 1e-9)) continue;
    least = error;
    best = multiplier;
  }
  return best;
}

}  // namespace

Matrix shifted_lattice(Index count, Index dim, Index seed) {
  const Index multiplier = korobov_multiplier(count, dim);
  Random random(seed, Purpose::quadrature);
  Matrix points(count, dim);
  for (Index axis = 0, step = 1; axis < dim; ++axis, step = step * multiplier % count) {
    const auto cell = static_cast<Index>(random.bits() % static_cast<std::uint64_t>(count));
    const double within = random.uniform();
    for (Index k = 0; k < count; ++k)
      points(k, axis) =
          (static_cast<double>((k * step + cell) % count) + within) / static_cast<double>(count);
  }
  return points;
}

double normal_quantile(double probability) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::min(probability, 1 - 0x1p-53), InDoubles());
}

Matrix quadrature_directions(Index count, Index dim, Index seed) {
  return quadrature_directions(count, dim, seed, {0, count});
}

Matrix quadrature_directions(Index count, Index dim, Index seed, Slice rows) {
  if (dim == 2) return ring(count, seed, rows);
  const Matrix sobol =
      scrambled_sobol((count + 1) / 2, dim - 1, seed, {rows.first / 2, (rows.count + 1) / 2});
  const Hemisphere hemisphere(dim, seed);
  Matrix directions(rows.count, dim);
  for (Index k = 0; k < rows.count; k += 2) {
    hemisphere.place(sobol.data() + k / 2 * sobol.cols(), {directions.row(k).data(), dim});
    if (k + 1 < rows.count) directions.row(k + 1) = -directions.row(k);
  }
  return directions;
}

Matrix quadrature_points(Index count, Index dim, Index seed) {
  // The last cell's point can round up to 1.
  return scrambled_sobol(count, dim, seed, {0, count}).cwiseMin(1 - 0x1p-53);
}

QuadratureNodes quadrature_nodes(Index count, Index dim, Index uniforms, bool has_opposites, Index seed) {
  // Without opposites, a last coordinate chooses the hemisphere.
  const Index copies = has_opposites ? 2 : 1, points = (count + copies - 1) / copies;
  const Matrix sobol = scrambled_sobol(points, uniforms + dim - (has_opposites ? 1 : 0), seed, {0, points});
  const Hemisphere hemisphere(dim, seed);
  QuadratureNodes nodes{Matrix(count, dim), Matrix(count, uniforms)};
  for (Index k = 0; k < count; ++k) {
    const double* point = sobol.data() + k / copies * sobol.cols();
    nodes.uniforms.row(k) = VectorView(point, uniforms);
    hemisphere.place(point + uniforms, {nodes.directions.row(k).data(), dim});
    if (has_opposites ? k % 2 == 1 : point[sobol.cols() - 1] < 0.5) nodes.directions.row(k) *= -1;
  }
  return nodes;
}

Index quadrature_half(Index index, Index count, Index dim) {
  return dim == 2 ? index % 2 : 2 * index / count;
}

}  // namespace rhoflow
