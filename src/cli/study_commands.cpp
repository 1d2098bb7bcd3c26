#include "cli/command_line.hpp"

namespace rhoflow::cli {

void add_study_commands(CommandLine& /*line*/) {}

}  // namespace rhoflow::cli
