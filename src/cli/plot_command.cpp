// `plot` hands its arguments to rhoflow-plot, a command of the Python package.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "cli/command_line.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow::cli {
namespace {

constexpr const char* plotter = "rhoflow-plot";

[[noreturn]] void hand_over(std::vector<std::string> arguments) {
  std::error_code unknown;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  // The one beside this program is of the same build, so it comes before any on the PATH.
  for (std::string command : {(program.parent_path() / plotter).string(), std::string(plotter)}) {
    std::vector<char*> words{command.data()};
    for (std::string& argument : arguments) words.push_back(argument.data());
    words.push_back(nullptr);
    execvp(command.c_str(), words.data());
  }
  throw InputError(
      fmt::format("plot needs the Python package, and its command {} is not on the PATH; in rhoflow's source "
                  "folder, run scripts/demo or `pip install .`",
                  plotter));
}

}  // namespace

void add_plot_command(CommandLine& line) {
  CLI::App* app = line.add_subcommand("plot", "Draw runs, limits or a sweep; see 'rhoflow plot --help'");
  app->set_help_flag();
  app->prefix_command()->callback([app] { hand_over(app->remaining()); });
}

}  // namespace rhoflow::cli
