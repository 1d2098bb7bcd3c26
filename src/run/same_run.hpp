#pragma once

#include <optional>

#include "model/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

struct Option;

/// The file that a key names, or null if it is not a key for a file.
const std::filesystem::path* path_of(const Option& option, Config& config);

/// Throws InputError unless `file` holds the run of `config`, apart from time limits and the device. Input
/// files are compared by content if `model` is given, and by name if it is null.
void require_same_run(const RunFile& file, const Config& config, const Model* model);

/// Whether every input file that `config` names is there.
bool has_inputs(const Config& config);

/// Throws InputError if `output` is one of those files.
void refuse_to_overwrite_inputs(const Config& config, const std::filesystem::path& output);

}  // namespace rhoflow
