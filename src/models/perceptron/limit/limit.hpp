#pragma once

#include <memory>

#include "commands/limit/method.hpp"

namespace rhoflow::deep {

/// The closed form of the "ntk" parameterisation. `network.gain` must be settled.
std::unique_ptr<LimitMethod> lazy_limit_method(const Config& config, Data data);

/// That, or else the limit in which features move, from wider and wider replicates.
std::unique_ptr<LimitMethod> perceptron_limit_method(Config& config, Data data);

}  // namespace rhoflow::deep
