#pragma once

#include "models/two_layer/field/smooth.hpp"
#include "solvers/two_layer/implicit/newton_matrix.hpp"

namespace rhoflow {

/// The unknowns of an implicit stage. On a sample the residual is a separate unknown. If it were computed
/// from the weights, the second-order change of f in a Newton step would give a force amplified by hρ, and
/// the iteration would converge only for relative moves below 1/√(hρ).
struct Stage {
  Vector weights;
  Vector residual;  ///< Empty for the population.
};

/// w = base + a · velocity(w), for a whole network. The problem must outlive this.
class StageEquation {
 public:
  explicit StageEquation(const Problem& problem);

  /// The stage with these weights and their true residual.
  Stage stage_at(const Vector& weights) const;
  /// Writes the flow's velocity, and returns L.
  double velocity(const Vector& weights, Vector& out);

  /// Takes one simplified Newton step, and returns its change in the weights.
  Vector improve(const NewtonMatrix& matrix, const Vector& base, double a, Stage& stage);

 private:
  const Problem& problem_;
  std::unique_ptr<Field> field_;
};

}  // namespace rhoflow
