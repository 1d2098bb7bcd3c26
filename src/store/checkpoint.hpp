#pragma once

#include <filesystem>
#include <optional>

#include "support/archive.hpp"

// The checkpoint of an output file lies beside it, and is replaced whole. It is private to one version of
// rhoflow: any other goes on from the last frame instead.
namespace rhoflow {

void save_checkpoint(const std::filesystem::path& output, const Archive& archive);

/// Nothing if it is missing, damaged or another version's.
std::optional<Archive> load_checkpoint(const std::filesystem::path& output);

void remove_checkpoint(const std::filesystem::path& output);

/// A checksum that ties a checkpoint to its run.
double fingerprint(const Vector& values, double seed = 0);

}  // namespace rhoflow
