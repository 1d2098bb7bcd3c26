#pragma once

#include "rhoflow/run_file.hpp"
#include "solvers/stepper.hpp"

// Reads from a run file what a solver needs to continue from one of its frames.
namespace rhoflow {

/// The tolerance that made the frames.
double tolerance_of(const RunFile& file);

Statistics statistics_of(const RunFile& file, Index frame);

}  // namespace rhoflow
