#pragma once

#include <string>

#include "rhoflow/config.hpp"

namespace rhoflow {

/// Applies `key=value`, which came from the option `origin`. The caller checks the keys together afterwards.
void apply_override(Config& config, const std::string& setting, const std::string& origin);

}  // namespace rhoflow
