#pragma once

#include "rhoflow/data.hpp"

namespace rhoflow::deep {

/// Coordinates in which a perceptron with an isotropic first layer has the same law, at less cost.
///
/// They begin with the principal axes of the training rows, the strongest first, and go on to span the kernel
/// points. Training never changes the weights across the rows, so of the rest of an input only the length
/// matters to the law of f there, and that is the last coordinate. All are scaled so that x·x′/d is kept.
class PrincipalAxes {
 public:
  /// The kernel points are left out of the span unless `keeps_kernels`.
  PrincipalAxes(const Data& data, bool keeps_kernels);

  Matrix reduce(const Matrix& inputs) const;
  Data reduce(const Data& data) const;
  /// The reduced inputs, and then the same with the opposite rest, if there is one. f has the same law at
  /// both, and their mean is free of the noise that is odd in the rest.
  Matrix with_reflections(const Matrix& inputs) const;

  /// How many axes the training rows have.
  Index rank() const { return rank_; }

 private:
  void extend(const Matrix& inputs);
  Matrix rest_of(Matrix inputs) const;

  Matrix basis_;  ///< An axis in each row.
  Index rank_;
};

}  // namespace rhoflow::deep
