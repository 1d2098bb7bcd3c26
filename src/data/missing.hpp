#pragma once

#include <filesystem>
#include <vector>

#include "rhoflow/data.hpp"

namespace rhoflow {

/// The rows in which no value is NaN, with a note of how many others there are. Throws InputError if none is.
std::vector<Index> complete_rows(const Matrix& inputs, const Vector& targets,
                                 const std::filesystem::path& file, const Notes& notes);

}  // namespace rhoflow
