#pragma once

#include <memory>

#include "commands/limit/method.hpp"

namespace rhoflow::deep {

/// The limit of infinite depth and width together.
std::unique_ptr<LimitMethod> resnet_limit_method(Config& config, Data data);

}  // namespace rhoflow::deep
