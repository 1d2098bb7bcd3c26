#pragma once

#include "run/driver.hpp"

namespace rhoflow {

/// Drives a run to its end, and repeats it at tighter tolerances until every frame's error is within the
/// bound or refinement fails. The output always holds the tightest pass that has ended.
Summary drive_passes(std::unique_ptr<Driver> driver, const Model& model, const Monitor& monitor,
                     double max_seconds);

}  // namespace rhoflow
