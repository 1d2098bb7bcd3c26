#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rhoflow/data.hpp"
#include "rhoflow/flow.hpp"

namespace rhoflow {

/// The residual and the loss of a function on some rows.
struct Misfit {
  Vector residual;   ///< r = −∂ℓ/∂f
  double total = 0;  ///< Σ ℓ

  double mean() const { return total / static_cast<double>(residual.size()); }
};

/// A loss ℓ(y, f), for a panel of rows at a time. Other code asks for its properties, and never for its name.
struct LossFunction {
  std::string name;  ///< As `flow.loss` has it.
  /// Both hold the outputs of each row in turn.
  std::function<Misfit(const Eigen::Ref<const Vector>& targets, const Vector& function, Index outputs)>
      misfit;
  /// ∂²ℓ/∂f² on each row, which is negative where ℓ is not convex. It calls `function` for f only if the
  /// residual does not determine the result.
  std::function<Vector(const Vector& targets, const Vector& residual,
                       const std::function<Vector()>& function)>
      curvature;
  /// The most that an error of this root mean square in f changes a mean loss of this size.
  std::function<double(double loss, double error)> sensitivity;

  bool is_quadratic = false;  ///< r = y − f, so that kernel regression and closed forms apply.
  bool classifies = false;    ///< Its targets are labels.
  bool is_one_hot = false;    ///< It has an output for each class. Otherwise two classes are ±1.
  /// ℓ and r fall as e^(−yf), so errors are measured relative to r, however small it is.
  bool has_exponential_tail = false;
  bool falls_for_ever = false;  ///< ℓ keeps falling as the margin grows, so there may be no minimum.
  bool has_kink = false;        ///< r jumps, as at a hinge.
};

LossFunction squared_loss();
LossFunction logistic_loss();
LossFunction softmax_loss();
/// A formula in r or in margin, or what loss_key() gave. Throws InputError.
LossFunction tabulated_loss(const std::string& text);

const LossFunction& loss_function(Loss loss);
/// By its text in a run file: one of loss_names(), a formula, or what loss_key() gave. Throws InputError.
Loss loss_named(std::string_view name);
std::vector<std::string_view> loss_names();

inline Misfit misfit_of(Loss loss, const Eigen::Ref<const Vector>& targets, const Vector& function,
                        Index outputs = 1) {
  return loss_function(loss).misfit(targets, function, outputs);
}

}  // namespace rhoflow
