#include "cli/command_line.hpp"

namespace rhoflow::cli {

void add_theory_commands(CommandLine& /*line*/) {}

}  // namespace rhoflow::cli
