#pragma once

#include <memory>

#include "commands/limit/method.hpp"

namespace rhoflow {

/// By replicates from quadrature starts, or by the spectral solver.
std::unique_ptr<LimitMethod> two_layer_limit_method(Config& config, Data data);

}  // namespace rhoflow
