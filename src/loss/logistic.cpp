// log(1 + e^(−yf)), for y = ±1
#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"

namespace rhoflow {
namespace {

// The loss and its residual keep their relative accuracy at any margin, until they underflow.
Misfit logistic_misfit(const Eigen::Ref<const Vector>& targets, const Vector& function, Index /*outputs*/) {
  Misfit misfit{Vector(targets.size())};
  for (Index i = 0; i < targets.size(); ++i) {
    const double margin = targets[i] * function[i], tail = std::exp(-std::abs(margin));
    misfit.residual[i] = targets[i] * (margin > 0 ? tail : 1) / (1 + tail);
    misfit.total += std::max(-margin, 0.0) + std::log1p(tail);
  }
  return misfit;
}

}  // namespace

LossFunction logistic_loss() {
  return {
      .name = "logistic",
      .misfit = logistic_misfit,
      .curvature = [](const Vector& /*targets*/, const Vector& residual, const auto& /*function*/) -> Vector {
        return residual.array().abs() * (1 - residual.array().abs());
      },
      .sensitivity = [](double loss, double error) { return std::min(loss * std::expm1(error), error); },
      .classifies = true,
      .has_exponential_tail = true,
      .falls_for_ever = true};
}

}  // namespace rhoflow
