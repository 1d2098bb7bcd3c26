#pragma once

#include "loss/loss.hpp"

namespace rhoflow {

/// The loss that `flow.loss` stands for. Throws InputError, with the place of the key.
const LossFunction& loss_of(const Config& config);

}  // namespace rhoflow
