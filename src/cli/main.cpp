#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <new>
#include <optional>
#include <set>
#include <span>

#include "cli/agreement.hpp"
#include "cli/command_line.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"
#include "rhoflow/errors.hpp"
#include "support/blas_threads.hpp"
#include "support/heap.hpp"
#include "support/parameter.hpp"

namespace rhoflow::cli {
namespace {

std::string as_option(const Parameter& parameter) {
  static const std::map<std::string_view, std::string_view> renamed{{"replace", "force"},
                                                                    {"resume", "continue"},
                                                                    {"overrides", "set"},
                                                                    {"axes", "over"},
                                                                    {"weight_decays", "decays"}};
  std::string option(renamed.contains(parameter.name) ? renamed.at(parameter.name) : parameter.name);
  std::ranges::replace(option, '_', '-');
  return fmt::format("--{}{}{}", option, parameter.value.empty() ? "" : " ", parameter.value);
}

bool is_shared_among_ranks(std::span<char*> words) {
  const auto is_among = [](std::string_view word, const std::set<std::string_view>& set) {
    return set.contains(word);
  };
  return words.size() > 1 && is_among(words[1], {"run", "resume", "limit", "sweep"}) &&
         std::ranges::none_of(words, [&](const char* word) {
           return is_among(word, {"--alone", "--help", "-h"});
         });
}

int dispatch(int count, char** words) {
  // Until MPI has started, each process acts as the lead rank. All exit together, after the lead has printed.
  const auto complain = [](std::string_view message, ExitStatus status) {
    if (ranks().is_lead()) fmt::print(stderr, "rhoflow: {}\n", message);
    return status;
  };

  CommandLine line;
  add_run_commands(line);
  add_theory_commands(line);
  add_study_commands(line);
  add_plot_command(line);
  add_listing_commands(line);
  std::optional<RankScope> scope;
  try {
    if (is_shared_among_ranks({words, words + count})) {
      scope.emplace(find_launch());
      require_same("the command", words[1]);
    }
    ranks().together([&] { line.parse(count, words); });
    if (line.get_subcommands().empty()) {
      fmt::print(stderr, "{}", line.help());
      return bad_input;
    }
    const int status =
        std::fflush(stdout) == 0 ? line.status() : complain("cannot write to standard output", stopped_short);
    return static_cast<int>(ranks().max(status));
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
  rhoflow::set_spelling(rhoflow::cli::as_option);
  rhoflow::keep_blas_serial();
  rhoflow::keep_freed_memory();
  // A file-size limit should fail the write, as a full disk does, rather than kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  const int status = rhoflow::cli::dispatch(count, words);
  if (rhoflow::cli::caught_signal() == 0) return status;
  // Every file is closed. A normal exit would wait for any LAPACK call that is still running on another
  // thread.
  std::fflush(nullptr);
  std::_Exit(status);
}
