#pragma once

#include <memory>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

class KinkSurvey;

/// The Hessian of a model's objective J at some weights, in variables in which the flow is the plain
/// gradient flow of J. Under MPI every rank holds the whole of each vector, and all make the same calls.
class HessianOperator {
 public:
  virtual ~HessianOperator() = default;

  /// The length of a vector.
  virtual Index size() const = 0;
  /// The dimension of what `leave_out` keeps.
  virtual Index directions() const = 0;
  /// Projects a vector orthogonally off the directions that do not count, such as frozen weights.
  virtual void leave_out(Vector& vector) const = 0;
  /// H v, for a vector that has been through leave_out(). The result has been too.
  virtual Vector times(const Vector& vector) = 0;

  /// ∇J, after leave_out().
  virtual Vector gradient() const = 0;
  /// The Hessian a short step away.
  virtual std::unique_ptr<HessianOperator> moved(const Vector& step) const = 0;
  /// This rank's part of a vector, as a change of the model's weights.
  virtual Vector as_weights(const Vector& vector) const = 0;

  /// J itself at the weights plus `step`, across any kinks. The step need not have been through leave_out().
  virtual double objective(const Vector& step) const = 0;
  /// Whether J has kinks, so that this may be the Hessian of only one of the pieces that meet here.
  virtual bool has_kinks() const { return false; }
  /// Adds each neuron that may lie on a kink to the survey.
  virtual void show_neurons(KinkSurvey& /*survey*/) const {}
};

}  // namespace rhoflow
