#include <fmt/format.h>

#include <csignal>
#include <new>
#include <optional>
#include <set>

#include "cli/command_line.hpp"
#include "cli/ranks.hpp"
#include "rhoflow/errors.hpp"
#include "store/skeleton.hpp"

namespace rhoflow::cli {
namespace {

bool is_shared_among_ranks(int count, char** words) {
  return count > 1 && std::set<std::string_view>{"run", "resume", "limit", "sweep"}.contains(words[1]);
}

int dispatch(int count, char** words) {
  Launch launch = find_launch();
  // The launcher's exit status is the lead's, as long as the others have none.
  const bool is_lead = launch.rank == 0;
  const auto complain = [&](std::string_view message, ExitStatus status) {
    if (is_lead) fmt::print(stderr, "rhoflow: {}\n", message);
    return is_lead ? status : done;
  };
  if (!is_shared_among_ranks(count, words)) {
    if (!is_lead) return done;
    launch = {};
  }

  CommandLine line;
  add_run_commands(line);
  add_theory_commands(line);
  add_study_commands(line);
  add_plot_command(line);
  add_listing_commands(line);
  std::optional<RankScope> scope;
  try {
    scope.emplace(launch);
    ranks().together([&] { line.parse(count, words); });
    if (line.get_subcommands().empty()) {
      fmt::print(stderr, "{}", line.help());
      return bad_input;
    }
    return std::fflush(stdout) == 0 ? line.status()
                                    : complain("cannot write to standard output", stopped_short);
  } catch (const CLI::Success& request) {
    return is_lead ? line.exit(request) : done;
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
