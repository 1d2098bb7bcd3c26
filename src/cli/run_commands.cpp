// The options of run, resume, info, example and keys.
#include <fmt/format.h>

#include "cli/command_line.hpp"
#include "cli/report.hpp"
#include "config/conflicts.hpp"
#include "rhoflow/run.hpp"

namespace rhoflow::cli {
namespace {

void add_resume(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "resume", "Finish an interrupted run, or extend a finished one",
      "It needs only FILE and, if there is one, FILE.checkpoint. The finished file is the same as\n"
      "that of an unbroken run.",
      resume_command);
  app->add_option("FILE", arguments->file, "The output of a run")->required();
  app->add_option("--until", arguments->until, "A new end for the run: a time, or \"stationary\"")
      ->type_name("T");
  app->add_option("--max-seconds", arguments->max_seconds, "Stop again after this much wall time")
      ->type_name("S");
  app->add_option("--device", arguments->device, "Go on with the cpu or the gpu (default: as the run was)")
      ->type_name("KIND");
  add_threads_option(app);
  add_alone_option(app);
  app->add_flag("--quiet", arguments->quiet, "Print only notes and errors");
}

void add_info(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "info", "Show the set-up of a run or a limit, why it stopped, and its last diagnostics",
      "It ends with the keys that applied, as a run file. It also works on a run in progress.", info_command);
  app->add_option("FILE", arguments->file, "The output of a run or a limit")->required();
  app->add_flag("--json", arguments->json, "Print JSON");
}

Json help_of(const CLI::App& app) {
  Json options = Json::array(), commands = Json::array();
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    const bool has_value = option->nonpositional() && option->get_items_expected_max() > 0;
    options.push_back(
        {{"name", option->get_positional() ? option->get_name(true) : option->get_name(false, true)},
         {"value", has_value ? option->get_type_name() : ""},
         {"required", option->get_required()},
         {"help", option->get_description()}});
  }
  for (const CLI::App* command :
       app.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); }))
    commands.push_back(help_of(*command));
  return {{"name", app.get_name()},
          {"help", app.get_description()},
          {"details", app.get_footer()},
          {"options", options},
          {"commands", commands}};
}

}  // namespace

void add_threads_option(CLI::App* app) {
  app->add_option_function<int>("--threads", set_threads,
                                "The number of threads, which changes no result (default: all the cores)")
      ->type_name("N")
      ->check(CLI::Range(1, 1024).description(""));
}

void add_alone_option(CLI::App* app) {
  app->add_flag("--alone")
      ->description("Under mpirun or srun, share no work with the other tasks")
      ->disable_flag_override();
}

void add_run_options(CLI::App* app, RunArguments* arguments) {
  app->add_option("RUN.toml", arguments->run_file, "The run file; see 'rhoflow example' and 'rhoflow keys'")
      ->required();
  app->add_option("-o,--output", arguments->output, "Where to write (default: a free name in output/)")
      ->type_name("PATH");
  app->add_option("--set", arguments->overrides, "Override a key of the run file; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_threads_option(app);
  CLI::Option* force = app->add_flag("--force", arguments->force, "Replace the -o output if it exists");
  app->add_flag("--continue", arguments->go_on, "Go on with the output if it exists and holds the same run")
      ->excludes(force);
  app->add_flag("--quiet", arguments->quiet, "Print only notes and errors");
}

void add_run_commands(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "run", "Simulate a run file, and write the frames to an HDF5 file",
      "An existing output is refused without --force or --continue. A run that is stopped in any\n"
      "way can be finished by resume. Under mpirun or srun the tasks share the work. Each waits for\n"
      "the others to join for 30 s and 0.1 s a task, or for RHOFLOW_MPI_WAIT seconds.",
      run_command);
  add_run_options(app, arguments);
  add_alone_option(app);
  add_resume(line);
  add_info(line);
}

void add_listing_commands(CommandLine& line) {
  const auto [app, name] =
      line.command("example", "List the built-in run files, or print one",
                   "To start from one, save it: rhoflow example teacher > teacher.toml", example_command);
  app->add_option("NAME", *name, "The run file to print, or a table that one reads");

  CLI::App* keys = line.add_subcommand("keys", "List the keys of a run file, as Markdown")->footer("");
  const CLI::Option* conflicts =
      keys->add_flag("--conflicts")->description("List what goes with what instead");
  keys->callback([conflicts] { fmt::print("{}", *conflicts ? conflict_reference() : key_reference()); });

  // For scripts/reference. The text of --help changes with CLI11's version, and this does not.
  line.add_subcommand("help-as-json")->group("")->callback([&line] { print_json(help_of(line)); });
}

}  // namespace rhoflow::cli
