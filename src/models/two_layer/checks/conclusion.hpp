#pragma once

#include "models/two_layer/analysis/snapshot.hpp"
#include "models/two_layer/checks/hypotheses.hpp"
#include "rhoflow/verify.hpp"

namespace rhoflow {

/// Says what `result.peak`, found in the last frame, proves about a global minimum. Where that is cheap, it
/// first makes the peak exact, and bounds how far J is above that minimum.
void conclude(Verification& result, Snapshot& last, const RunProperties& run);

}  // namespace rhoflow
