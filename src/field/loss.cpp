#include "field/loss.hpp"

#include <algorithm>
#include <cmath>

namespace rhoflow {

Misfit misfit_of(Loss loss, const Eigen::Ref<const Vector>& targets, const Vector& function) {
  Misfit misfit{targets - function};
  if (loss == Loss::squared) {
    misfit.total = misfit.residual.squaredNorm() / 2;
    return misfit;
  }
  for (Index i = 0; i < targets.size(); ++i) {
    const double margin = targets[i] * function[i], tail = std::exp(-std::abs(margin));
    misfit.residual[i] = targets[i] * (margin > 0 ? tail : 1) / (1 + tail);
    misfit.total += std::max(-margin, 0.0) + std::log1p(tail);
  }
  return misfit;
}

Misfit misfit_of(const Flow& flow, const Sample& sample, ParticleView particles) {
  return misfit_of(flow.loss, sample.targets, network(particles, sample.inputs, flow.activation));
}

}  // namespace rhoflow
