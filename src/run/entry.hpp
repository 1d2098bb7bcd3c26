#pragma once

#include <filesystem>

#include "rhoflow/run.hpp"
#include "store/writer_lock.hpp"
#include "support/communicator.hpp"

// What every way into a simulation does first.
namespace rhoflow {

/// Throws InputError if the output exists and may be neither replaced nor resumed.
void refuse_existing(const std::filesystem::path& output, Existing existing);

/// Returns on every rank once the lead has the lock.
std::unique_ptr<WriterLock> lock_output(const Communicator& ranks, const std::filesystem::path& output);

/// Sets the keys from which a file's readers take a caller-made problem's flow and noise.
void describe_in_keys(const Problem& problem, Config& config);

}  // namespace rhoflow
