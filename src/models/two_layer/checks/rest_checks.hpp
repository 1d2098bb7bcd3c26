#pragma once

#include "checks/finding.hpp"
#include "models/two_layer/analysis/snapshot.hpp"
#include "models/two_layer/checks/hypotheses.hpp"

// Stationarity and its consequences. Each threshold is twice the most that the value can be at the speed
// that counts as stationary: docs/guides/verify.md lists them.
namespace rhoflow {

Finding check_stationary(Snapshot& snapshot, const RunProperties& run);
Finding check_projection(Snapshot& snapshot, const RunProperties& run);
Finding check_residual(Snapshot& snapshot, const RunProperties& run);
Finding check_ridge(Snapshot& snapshot, const RunProperties& run);

}  // namespace rhoflow
