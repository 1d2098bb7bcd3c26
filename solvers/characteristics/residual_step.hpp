#pragma once

#include "solvers/characteristics/response.hpp"
#include "solvers/characteristics/sweep.hpp"

namespace rhoflow {

/// How far a mean residual is from solving its step's equation.
struct Defect {
  Vector correction;      ///< The quasi-Newton update of the mean.
  Vector function_error;  ///< What that would change in f.
  double displacement;    ///< And in the particles: √(Σ μ |δw|²).
};

/// When the iteration has converged.
struct Accuracy {
  double displacement;
  double function;  ///< A root mean square.
};

/// One implicit step. The particles move in a mean residual r̄ that solves
///   r̄ = r₀ + Ψ(Z) (r₁(r̄) − r₀),   Ψ(z) = (½ + c²z)/(1 + c²z),
/// where r₁ is the residual that they end with. This is second order for any Z, and L-stable for the true
/// one.
class ResidualStep {
 public:
  struct Result {
    bool converged = false;
    Index sweeps = 0;
    Vector mean;       ///< The one that the particles moved in.
    Vector best_mean;  ///< With the last correction.
  };

  ResidualStep(Sweeper& sweeper, const Response& response) : sweeper_(sweeper), response_(response) {}

  Result take(const Swarm& from, Vector guess, double size, const Accuracy& accuracy, Swarm& to);

  Defect defect(const Vector& start, const Vector& mean, const Vector& end, double size) const;

 private:
  Sweeper& sweeper_;
  const Response& response_;
};

inline double root_mean_square(const Vector& values) {
  return values.norm() / std::sqrt(values.size());
}

}  // namespace rhoflow
