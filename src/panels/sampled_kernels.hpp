#pragma once

#include "support/precision.hpp"
#include "support/simd/target.hpp"

namespace rhoflow::simd {

/// The sampled field takes its rows a panel at a time, and keeps one bit of gate for each of them.
inline constexpr Size panel_rows = 256;
inline constexpr Size gate_bytes = panel_rows / 8;

/// Consecutive particles: Θ row-major, and the `gate_bytes` of each.
struct ParticleBlock {
  const double* inner;
  const double* outer;
  const double* mass;
  std::uint8_t* gates;  ///< Null if add_outputs() need not set them.
  Size count;
  Size dim;
  /// If these are given with the gates, a particle is marked if its |x·Θ| is below some row's margin.
  const double* margins = nullptr;
  std::uint8_t* marks = nullptr;
};

/// to[k · to_stride + i] = from[i · stride + k], for `count` rows of `dim` numbers.
void transpose(const double* from, Size stride, Size count, Size dim, double* to, Size to_stride);
void transpose(const double* from, Size stride, Size count, Size dim, float* to, Size to_stride);

/// Copies `count` rows, `stride` apart, into tiles, [tile][component][row], padded with zeros. A tile has
/// widest_of<Real> rows.
template <class Real>
void pack_tiles(const double* rows, Size stride, Size count, Size dim, Real* tiles);

/// function[i] += Σ_j μ_j θ_j σ(x_i·Θ_j) on `rows` packed rows, in their precision, and sets the gates.
void add_outputs(const ParticleBlock& block, const double* tiles, Size rows, double* function);
void add_outputs(const ParticleBlock& block, const float* tiles, Size rows, double* function);

/// The same from x_i·Θ_j, given at heights[j·padded(rows) + i].
void add_outputs_of_heights(const ParticleBlock& block, const double* heights, Size rows, double* function);

/// function[i] += Σ_j mass[j] outer[j] values[j · width + i], for a padded `width`.
void add_weighted(const double* mass, const double* outer, const double* values, Size count, Size width,
                  double* function);
void add_weighted(const double* mass, const double* outer, const float* values, Size count, Size width,
                  float* function);

/// Turns each g_j of `gradients` into inner_rate θ_j g_j − inner_decay Θ_j. If `potentials` is not null, it
/// first gets each Θ_j·g_j.
void scale_gradients(const ParticleBlock& block, double inner_rate, double inner_decay, double* gradients,
                     double* potentials);

/// A bit for each row, and `stride` bytes, a multiple of four, for each particle.
struct Gates {
  const std::uint8_t* bytes;
  Size stride, particles;
};

struct WeightedRows {
  const double* rows;  ///< Row-major.
  const double* weights;
  Size count, dim;
};

/// sums[j] = or += Σ_i gate_ij weights[i] x_i
void sum_gated_rows(const Gates& gates, const WeightedRows& rows, bool accumulate, double* sums,
                    Precision precision = Precision::full);

}  // namespace rhoflow::simd
