#pragma once

#include "model/model.hpp"
#include "support/limits.hpp"

namespace rhoflow {

/// Errors are relative to the size of f, or to this if it is larger: the root mean square of the target. If
/// every target is 0, f itself tends to 0, and this is a thousandth of its size at the start.
double least_size_of_function(const Model& model);

/// Compares networks by their f. A fit comes to interpolate the training rows whatever path it took, so f is
/// also compared on fresh points. A model that has no f is compared by its weights. The model must outlive
/// this.
class FunctionNorm {
 public:
  struct Values {
    Vector on_rows;  ///< Empty for the population.
    Vector on_fresh_points;
  };

  /// Of more rows than `most_rows`, it takes a weighted sample of that size.
  FunctionNorm(const Model& model, Matrix fresh_points, Index most_rows = max_rows);

  Values values(const Vector& weights) const;

  /// The root mean square of a − b on the rows or on the fresh points, whichever is larger. On each it is
  /// divided by the size of f there: the root mean square of `a`, or least_size_of_function().
  double relative_distance(const Values& a, const Values& b) const;
  /// The same, not divided.
  static double distance(const Values& a, const Values& b);

 private:
  const Model& model_;
  Matrix points_;
  double least_size_;
  Matrix rows_;    ///< That sample, or none.
  Vector shares_;  ///< The root of the weight of each of its rows.
};

}  // namespace rhoflow
