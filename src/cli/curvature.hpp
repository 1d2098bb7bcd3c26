#pragma once

#include "cli/report.hpp"
#include "rhoflow/curvature.hpp"

namespace rhoflow::cli {

/// `verify` reports it too, without the direction of descent.
Json to_json(const Curvature& curvature);

}  // namespace rhoflow::cli
