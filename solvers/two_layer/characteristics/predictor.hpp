#pragma once

#include <vector>

#include "solvers/two_layer/characteristics/approximate_jacobian.hpp"
#include "support/archive.hpp"

namespace rhoflow {

/// Extrapolates a step's mean residual from the last few steps. With a good guess, one iteration is enough.
class Predictor {
 public:
  void remember(double size, const Vector& start, const Vector& mean);

  /// For a step of `size` from the residual `start`, with `response` set to that size.
  Vector guess(const Vector& start, double size, const ApproximateJacobian& response) const;

  void serialise(Archive& archive);

 private:
  struct Past {
    double size = 0;
    Vector start, mean;
  };
  std::vector<Past> past_;  ///< The latest first.
};

}  // namespace rhoflow
