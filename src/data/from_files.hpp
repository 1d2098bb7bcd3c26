#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/source.hpp"
#include "rhoflow/config.hpp"

namespace rhoflow {

/// All the rows of `data.file`.
Source read_source(const Config& config);

/// Keeps `data.rows` of the rows, and holds out `data.test_fraction` of those.
void select_rows(Source& source, const Config& config);

/// The rows of `data.test_file`, with the inputs and target of `source`.
Sample read_test_file(const Config& config, const Source& source);

/// New inputs in the user's units. If both sides name their columns they are matched by name, and other
/// columns are left out; if not, by position.
Matrix read_inputs(const std::filesystem::path& file, const std::vector<std::string>& columns);

}  // namespace rhoflow
