#pragma once

#include <functional>

#include "models/two_layer/limit/proposal.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The law ρ ∝ exp((θ Φ(Θ) − (κ/2)(θ² + |Θ|²))/T) on one quadrature, for the Φ of its own residual. θ is
/// integrated out, and so is |Θ| if σ is homogeneous: docs/methods/optimum.md has the formulas.
class GibbsState {
 public:
  /// f on the rows, and ∂f/∂r if it is known.
  struct Guess {
    Vector function;
    Matrix response{};
  };

  /// `mass` is that of the whole measure. The nodes are for Θ/√(T/κ). The problem must outlive this.
  GibbsState(const Problem& problem, double temperature, double mass, ImportanceNodes nodes);

  /// Finds the fixed point, and leaves it in `guess`. `check` is called before each step. Throws
  /// SolverFailure.
  void solve(Guess& guess, const std::function<void()>& check);
  /// Takes a fixed point that was found before, on the same nodes.
  void adopt(const Vector& function) { now_ = law_of(function); }

  const Matrix& points() const { return nodes_.points; }
  const Vector& residual() const { return now_.residual; }
  /// J + T ∫ ρ log ρ
  double free_energy() const { return now_.free_energy; }
  /// How much each node matters: its share of the mass, plus its share of Σ μ θ².
  Vector importance() const;

  /// A quadrature of the whole law of (Θ, θ), whose f and J are those of the nodes.
  Particles particles() const;
  static Index particles_per_node(const Activation& activation) {
    return activation.is_homogeneous() ? 4 : 2;
  }

 private:
  /// The law for the residual of a trial f.
  struct Law {
    Vector residual, function;  ///< The second is the law's own f.
    double free_energy = -HUGE_VAL;
    /// For each node: its probability, Φ/κ, and E s². Here s scales the node: Θ = s × node, and the mean of θ
    /// is s Φ/κ. It is |Θ| if the nodes are directions, and otherwise 1.
    Vector shares, outer, squares;
  };

  Matrix outputs(Index first, Index count) const;
  Law law_of(const Vector& function) const;
  Vector outer_squares() const;
  Matrix response() const;

  const Problem& problem_;
  const Sample& sample_;
  double temperature_, mass_, variance_;
  bool is_homogeneous_;
  ImportanceNodes nodes_;
  Law now_;
};

}  // namespace rhoflow
