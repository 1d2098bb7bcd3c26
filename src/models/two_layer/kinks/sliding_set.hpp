#pragma once

#include <vector>

#include "models/two_layer/kinks/planes.hpp"

namespace rhoflow {

/// Linearly independent planes, with the Cholesky factor of their normals' Gram matrix, which is updated as
/// planes are added and removed.
class SlidingSet {
 public:
  explicit SlidingSet(const Planes& planes) : planes_(&planes) {}

  Index size() const { return std::ssize(members_); }
  const std::vector<Index>& members() const { return members_; }
  void clear() { members_.clear(); }

  /// Adds the plane, unless the squared sine of its angle to the others' span is at most `least_pivot`.
  bool add(Index plane, double least_pivot);
  void remove(Index position);

  /// The amounts of the members' normals whose addition would make `vector` orthogonal to them all.
  const double* cancelling(const double* vector);

  /// Makes `vector` orthogonal to the members.
  void project(double* vector);

  /// Orthonormal rows that span the members' normals.
  Matrix basis() const;

 private:
  void solve_forward(double* values) const;

  const Planes* planes_;
  std::vector<Index> members_;
  Matrix factor_;  ///< Lower triangular in its first size() rows.
  Vector inverse_pivots_, amounts_;
};

}  // namespace rhoflow
