#pragma once

#include "models/deep/network.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow::deep {

/// Starts of independent Gaussian entries, whose leading sample moments are then made exact.
///
/// Most of the scatter of f comes from a few sums over the neurons: the covariances of each layer's heights
/// and of its gradients, and the products of the last layer with the features. Along any directions U that
/// depend only on the layers below, the columns of WU are independent Gaussian vectors, so Gram–Schmidt can
/// give them exactly the moments that they have at infinite width. For k directions this changes the bias by
/// O(k²/m²) + O(1/m).
class MatchedStarts {
 public:
  /// The first `axes` inputs are those that matter most, the strongest first.
  MatchedStarts(const Sample& rows, Index axes);

  Vector draw(const Network& perceptron, Index seed) const;

  /// Narrower networks have fewer moments matched, so their bias is not on the same series in 1/m.
  Index full_width() const;

 private:
  Index inputs_matched(Index width) const;
  Index features_matched(Index width) const;
  void match_backward(Tape& tape, const WeightArray& array, Index count, Vector& start) const;

  Sample probes_;  ///< The rows whose features are looked at.
  Index axes_;
};

}  // namespace rhoflow::deep
