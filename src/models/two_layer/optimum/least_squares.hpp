#pragma once

#include <cmath>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// Minimises ½ |b + Σ t_k a_k|² + Σ cost_k t_k over 0 ≤ t_k ≤ most_k, for costs that are not negative.
///
/// It is an active-set method with an updated QR factorisation of the free columns. A column enters along the
/// direction that keeps the free ones optimal, so columns may be linearly dependent.
class BoundedLeastSquares {
 public:
  struct Variable {
    double most = HUGE_VAL, cost = 0, value = 0;
  };

  /// Removes all columns, and sets b.
  void reset(const Vector& offset);
  /// Keeps the columns, sets every t to 0, and sets b.
  void restart(const Vector& offset);
  /// Sets b, and makes the free variables optimal again.
  void move_offset(const Vector& offset);
  /// Sets the cost of the columns from `first` on. It must be followed by move_offset() or refine().
  void set_costs(Index first, double cost);
  void add(const Vector& column, const Variable& variable);
  /// Removes the columns that are not `kept`, whose t must be 0. The others keep their order.
  void keep(const std::vector<bool>& kept);

  /// Returns false if it has stopped after `most_passes` over the columns. Every t is always within bounds.
  bool solve(Index most_passes);
  /// Computes the sum afresh, and makes the free variables optimal to rounding.
  void refine();

  Index count() const { return std::ssize(variables_); }
  double value(Index k) const { return variables_[k].value; }
  /// b + Σ t a, as it has been updated.
  const Vector& sum() const { return sum_; }
  /// An upper bound on the exact |b + Σ t a| at the present t, whether or not that is optimal.
  double norm_bound();
  /// The rough number of multiplications so far.
  double work() const { return work_; }

 private:
  struct Entry : Variable {
    double norm = 0;
    bool is_free = false;
  };

  Index dim() const { return offset_.size(); }
  double recompute(Vector& sum);
  double steepness(Index k, double product) const;
  void enter(Index k);
  Index move_free(double& step);
  void bind(Index place);

  Matrix columns_;  ///< One a row, with room for more.
  std::vector<Entry> variables_;
  std::vector<Index> free_;
  Matrix q_;  ///< Orthonormal rows. The free columns are q_ᵀ r_.
  Eigen::MatrixXd r_;
  Vector offset_, sum_, products_, within_, across_, move_;
  double work_ = 0;
};

}  // namespace rhoflow
