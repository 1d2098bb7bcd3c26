#pragma once

#include "support/simd/target.hpp"

namespace rhoflow::simd {

/// Neurons ReLU(length · z·unit + bias) for z ~ N(0, I). Each is open where z·unit > −threshold.
struct HingeNeurons {
  const double* units;  ///< A row for each component, `stride` apart.
  const double* thresholds;
  const double* tails;      ///< The probability beyond |threshold|.
  const double* densities;  ///< The normal density there.
  const double *lengths, *biases;
  Size count, stride;
};

/// The positive nodes of a Gauss–Legendre rule on [−1, 1], squared, and their weights over 2π.
struct OwenRule {
  const double *squares, *weights;
  Size count;
};

/// Adds Σ E[ReLU(source) 1{probe > 0} (z, 1)] over the sources, whose lengths and biases include their
/// weights. `pulls` has a row for each of those dim + 1 components, laid out as the probes' units are. The
/// probes are padded.
void add_hinge_pulls(const HingeNeurons& probes, const HingeNeurons& sources, Size dim, const OwenRule& rule,
                     double* pulls);

}  // namespace rhoflow::simd
