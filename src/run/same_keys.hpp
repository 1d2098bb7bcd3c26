#pragma once

#include <string>

#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// The error for an attempt to resume a file that holds a different run.
InputError different_run(const OutputFile& file, const std::string& difference);

/// Throws that error unless the file's keys equal those of `config`, apart from time limits and the device.
void require_same_keys(const OutputFile& file, const Config& config, bool compares_paths);

}  // namespace rhoflow
