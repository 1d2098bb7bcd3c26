#pragma once

#include <functional>
#include <vector>

#include "models/two_layer/optimum/sphere_potential.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The master problem of column generation: the best outer weights for a set of unit neurons. Each of the
/// problems of duality.hpp is solved as a sequence of non-negative lassos. Both arguments must outlive it.
class Master {
 public:
  Master(const Problem& problem, const Arrangement& arrangement);

  /// Adds neurons with weight 0, and drops those that have had weight 0 for several rounds.
  void offer(const std::vector<UnitNeuron>& neurons);
  /// `peak` is the largest |Σ w σ(x·u)| that is known for the present weights(). `is_over` can end it early.
  void solve(double peak, const std::function<bool()>& is_over);

  /// The multipliers w of the rows, which dual_bound() takes.
  const Vector& weights() const { return weights_; }
  /// A neuron can improve the solution if its sign times Σ w σ(x·u) exceeds this.
  double price() const { return price_; }

  /// The neurons that have weight. Those of one sign that no plane separates are merged into their sum, which
  /// leaves f on the rows as it is and lowers the norm.
  std::vector<UnitNeuron> network() const;

 private:
  struct Candidate : UnitNeuron {
    Vector outputs;  ///< sign · σ(x·u) on every row.
    Index idle_rounds = 0;
  };

  Vector function() const;
  void pose(const Vector& offset);
  void add_column(const Candidate& candidate);
  void solve_lasso(const std::function<bool()>& is_over);
  void take_newton_steps(const std::function<bool()>& is_over);
  void take_proximal_steps(double peak, const std::function<bool()>& is_over);
  void admit_rows();

  const Problem& problem_;
  const Arrangement& arrangement_;
  const Vector& targets_;
  bool is_quadratic_;
  std::vector<Candidate> candidates_;
  /// Its sum is offset − factors ∘ f on `rows_`. For a margin, it first has a slack variable for each of
  /// them.
  BoundedLeastSquares lasso_;
  std::vector<Index> rows_;
  Vector factors_, weights_;
  double price_ = 0;
  double proximal_share_ = 1e-2;  ///< The size of the shift of the targets, relative to them.
};

}  // namespace rhoflow
