#pragma once

#include <filesystem>

#include "rhoflow/run.hpp"

// What every way into a simulation does first.
namespace rhoflow {

/// Throws InputError if the output exists and may be neither replaced nor resumed.
void refuse_existing(const std::filesystem::path& output, Existing existing);

/// Sets the keys from which a file's readers take a caller-made problem's flow and noise.
void describe_in_keys(const Problem& problem, Config& config);

}  // namespace rhoflow
