#pragma once

#include "checks/finding.hpp"
#include "models/two_layer/analysis/snapshot.hpp"
#include "models/two_layer/checks/hypotheses.hpp"

namespace rhoflow {

/// Identities of the Gibbs state, in the last frame of a Langevin run. They hold in the mean over the noise,
/// so each threshold is a few standard errors. Both checks are skipped if the run has not reached
/// equilibrium.
struct ThermalChecks {
  ThermalChecks(const RunFile& file, Snapshot& last, const RunProperties& run);

  Finding equipartition, gibbs;
};

}  // namespace rhoflow
