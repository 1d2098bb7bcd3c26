// log Σ_c e^(f_c) − f_y, for targets that are 1 in the place of their class and 0 elsewhere.
#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"

namespace rhoflow {
namespace {

// The loss and its residual keep their relative accuracy at any margin, until they underflow.
Misfit softmax_misfit(const Eigen::Ref<const Vector>& targets, const Vector& function, Index outputs) {
  Misfit misfit{Vector(targets.size())};
  for (Index first = 0; first < targets.size(); first += outputs) {
    const auto f = function.segment(first, outputs);
    auto residual = misfit.residual.segment(first, outputs);
    Index own = 0, best = 0;
    targets.segment(first, outputs).maxCoeff(&own);
    const double largest = f.maxCoeff(&best);
    for (Index k = 0; k < outputs; ++k) residual[k] = k == best ? 0 : std::exp(f[k] - largest);
    const double others = residual.sum();
    misfit.total += largest - f[own] + std::log1p(others);
    residual[best] = 1;
    residual /= -(1 + others);
    residual[own] = 0;
    residual[own] = -residual.sum();
  }
  return misfit;
}

}  // namespace

LossFunction softmax_loss() {
  return {.name = "softmax",
          .misfit = softmax_misfit,
          .curvature = nullptr,
          .sensitivity = [](double loss,
                            double error) { return std::min(loss * std::expm1(2 * error), 2 * error); },
          .classifies = true,
          .is_one_hot = true,
          .has_exponential_tail = true,
          .falls_for_ever = true};
}

}  // namespace rhoflow
