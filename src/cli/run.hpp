#pragma once

#include <filesystem>

#include "cli/commands.hpp"
#include "rhoflow/run.hpp"

namespace rhoflow::cli {

/// The -o file; or output/NAME + `extension`, or the next free name after that.
std::filesystem::path choose_output(const RunArguments& arguments, const std::string& extension);

Existing existing_policy(const RunArguments& arguments);

int exit_status(Status status);

}  // namespace rhoflow::cli
