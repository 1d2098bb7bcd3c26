// The command line. Only this file knows CLI11.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <new>

#include "cli/commands.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run.hpp"
#include "store/skeleton.hpp"

namespace rhoflow::cli {
namespace {

class CommandLine : public CLI::App {
 public:
  CommandLine() : CLI::App("Simulates the mean-field flow of two-layer ReLU networks.", "rhoflow") {
    set_version_flag("--version", "rhoflow " RHOFLOW_VERSION);
    require_subcommand(0, 1);
    footer(
        "Exit status: 0 done; 1 a check failed; 2 bad usage or input; 3 stopped short; 128 + N after signal "
        "N.");
    add_run();
    add_resume();
    add_info();
    add_listings();
  }

  int status() const { return status_; }

 private:
  // Adds a command that calls `action` on the arguments that the caller binds to its options.
  template <class Arguments>
  std::pair<CLI::App*, Arguments*> command(const char* name, const char* help,
                                           int (*action)(const Arguments&)) {
    auto arguments = std::make_shared<Arguments>();
    CLI::App* added = add_subcommand(name, help);
    added->callback([this, arguments, action] { status_ = action(*arguments); });
    return {added, arguments.get()};
  }

  static void add_threads(CLI::App* app) {
    app->add_option_function<int>("--threads", set_threads,
                                  "Threads to use (default: all). They change no result")
        ->check(CLI::Range(1, 1024));
  }

  static void add_run_options(CLI::App* app, RunArguments* arguments) {
    app->add_option("RUN.toml", arguments->run_file, "The run file; see 'rhoflow example' and 'rhoflow keys'")
        ->required();
    app->add_option("-o,--output", arguments->output,
                    "Where to write (default: output/NAME.h5, or the next free name)");
    app->add_option("--set", arguments->overrides, "Override a key of the run file")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    add_threads(app);
    CLI::Option* force = app->add_flag("--force", arguments->force, "Replace the -o file if it exists");
    app->add_flag("--continue", arguments->go_on, "Go on with the output if it exists (the same run only)")
        ->excludes(force);
    app->add_flag("--quiet", arguments->quiet, "Print only notes and errors");
  }

  void add_run() {
    const auto [app, arguments] = command("run", "Simulate a run file into an HDF5 file", run_command);
    add_run_options(app, arguments);
  }

  void add_resume() {
    const auto [app, arguments] =
        command("resume", "Finish an interrupted run, or extend a finished one", resume_command);
    app->add_option("FILE", arguments->file, "The output of a run")->required();
    app->add_option("--until", arguments->until, "A new end: a time, or stationary");
    app->add_option("--max-seconds", arguments->max_seconds, "Stop again after this long");
    add_threads(app);
    app->add_flag("--quiet", arguments->quiet, "Print only notes and errors");
  }

  void add_info() {
    const auto [app, arguments] =
        command("info", "Show a run's set-up, stop reason and last diagnostics", info_command);
    app->add_option("FILE", arguments->file, "The output of a run")->required();
    app->add_flag("--json", arguments->json, "Print JSON");
  }

  void add_listings() {
    const auto [app, name] = command("example", "List the built-in run files, or print one", example_command);
    app->add_option("NAME", *name, "The one to print");
    add_subcommand("keys", "List the keys of a run file")->callback([] {
      fmt::print("{}", key_reference());
    });
  }

  int status_ = done;
};

int complain(std::string_view message, ExitStatus status) {
  fmt::print(stderr, "rhoflow: {}\n", message);
  return status;
}

int dispatch(int count, char** words) {
  CommandLine line;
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
