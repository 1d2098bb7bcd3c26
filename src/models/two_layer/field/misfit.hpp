#pragma once

#include "loss/loss.hpp"

namespace rhoflow {

/// LossFunction::curvature for a network that has this residual on a sample. `particles()` is called only if
/// the loss needs f.
template <class Fetch>
Vector curvature_of(const Flow& flow, const Sample& sample, const Vector& residual, const Fetch& particles) {
  return loss_function(flow.loss).curvature(
      sample.targets, residual, [&] { return network(particles(), sample.inputs, flow.activation); });
}

/// misfit_of() for a network on a sample.
inline Misfit misfit_of(const Flow& flow, const Sample& sample, ParticleView particles) {
  return misfit_of(flow.loss, sample.targets, network(particles, sample.inputs, flow.activation));
}

}  // namespace rhoflow
