#pragma once

#include "rhoflow/limit.hpp"
#include "rhoflow/run.hpp"
#include "rhoflow/sweep.hpp"
#include "support/communicator.hpp"

// MPI versions of the public functions of the same names. Call them within Communicator::together(). Only the
// lead rank's summary is complete.
namespace rhoflow {

Summary run(const Communicator& ranks, Config config, const std::filesystem::path& output, Existing existing,
            const Monitor& monitor);

Summary resume(const Communicator& ranks, const std::filesystem::path& file, const ResumeOptions& options,
               const Monitor& monitor);

LimitSummary limit(const Communicator& ranks, Config config, double accuracy,
                   const std::filesystem::path& output, Existing existing, const LimitMonitor& monitor);

SweepSummary sweep(const Communicator& ranks, const Config& config, const std::vector<SweepAxis>& axes,
                   const std::filesystem::path& folder, Existing existing, const SweepMonitor& monitor,
                   std::optional<double> accuracy);

}  // namespace rhoflow
