#pragma once

#include <filesystem>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Writes every frame's particles as a VTKHDF time series of vertices, at Θ or its projection on three
/// dimensions. Throws StorageError.
void write_vtkhdf(const RunFile& run, const std::filesystem::path& path);

}  // namespace rhoflow
