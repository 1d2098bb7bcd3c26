#pragma once

#include "checks/finding.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Compares the error that the run measured with the bound for its tolerance. It fails for a run that ended
/// as inexact.
Finding check_accuracy(const RunFile& file);

/// Why the laws of the exact flow need not hold in a run; or "".
std::string obstacle_to_exact_flow(const RunFile& file);

}  // namespace rhoflow
