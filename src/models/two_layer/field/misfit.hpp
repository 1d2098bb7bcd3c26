#pragma once

#include "loss/loss.hpp"

namespace rhoflow {

/// LossFunction::curvature for a network that has this residual on a sample.
inline Vector curvature_of(const Flow& flow, const Sample& sample, const Vector& residual,
                           const std::function<ParticleView()>& particles) {
  return loss_function(flow.loss).curvature(
      sample.targets, residual, [&] { return network(particles(), sample.inputs, flow.activation); });
}

/// misfit_of() for a network on a sample.
inline Misfit misfit_of(const Flow& flow, const Sample& sample, ParticleView particles) {
  return misfit_of(flow.loss, sample.targets, network(particles, sample.inputs, flow.activation));
}

}  // namespace rhoflow
