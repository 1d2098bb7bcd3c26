#include <fmt/format.h>

#include <csignal>
#include <new>

#include "cli/command_line.hpp"
#include "rhoflow/errors.hpp"
#include "store/skeleton.hpp"

namespace rhoflow::cli {
namespace {

int complain(std::string_view message, ExitStatus status) {
  fmt::print(stderr, "rhoflow: {}\n", message);
  return status;
}

int dispatch(int count, char** words) {
  CommandLine line;
  add_run_commands(line);
  add_theory_commands(line);
  add_study_commands(line);
  add_plot_command(line);
  add_listing_commands(line);
  try {
    line.parse(count, words);
    if (line.get_subcommands().empty()) {
      fmt::print(stderr, "{}", line.help());
      return bad_input;
    }
    return std::fflush(stdout) == 0 ? line.status()
                                    : complain("cannot write to standard output", stopped_short);
  } catch (const CLI::Success& request) {
    return line.exit(request);
  } catch (const CLI::ParseError& error) {
    return complain(fmt::format("{}; see --help", error.what()), bad_input);
  } catch (const InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory; lower particles.count or the number of rows", stopped_short);
  } catch (const std::exception& error) {
    return complain(error.what(), stopped_short);
  }
}

}  // namespace
}  // namespace rhoflow::cli

int main(int count, char** words) {
  rhoflow::skip_hdf5_cleanup();
  // A file-size limit should fail the write, as a full disk does, rather than kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  return rhoflow::cli::dispatch(count, words);
}
