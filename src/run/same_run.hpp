#pragma once

#include <optional>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Throws InputError unless `file` holds the run of `config`, budgets apart. Input files are compared by
/// what they hold if `problem` is given, and by name if it is null.
void require_same_run(const RunFile& file, const Config& config, const Problem* problem);

/// Whether every input file that `config` names is there.
bool has_inputs(const Config& config);

/// Throws InputError if `output` is one of those files.
void refuse_to_overwrite_inputs(const Config& config, const std::filesystem::path& output);

}  // namespace rhoflow
