#pragma once

#include <filesystem>

#include "rhoflow/run.hpp"
#include "store/writer_lock.hpp"
#include "support/communicator.hpp"

// Checks and locks an output path, for every command that writes one.
namespace rhoflow {

/// Throws InputError if the output exists and may be neither replaced nor resumed.
void refuse_existing(const std::filesystem::path& output, Existing existing);

/// For outputs that cannot be resumed: throws InputError if `output` exists, unless `replace` is set.
void refuse_to_replace(const std::filesystem::path& output, bool replace);

/// The lead rank takes the lock, and the others wait for it and get null.
std::unique_ptr<WriterLock> lock_output(const Communicator& ranks, const std::filesystem::path& output);

}  // namespace rhoflow
