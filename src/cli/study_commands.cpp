// The options of limit, optimum and sweep.
#include "cli/command_line.hpp"
#include "cli/studies.hpp"

namespace rhoflow::cli {
namespace {

template <class Accuracy>
CLI::Option* add_accuracy_option(CLI::App* app, Accuracy& accuracy) {
  return app
      ->add_option("--accuracy", accuracy,
                   "The half-width of f's 95% interval to reach in every frame, as a share of the target's "
                   "root mean square")
      ->type_name("A");
}

void add_limit(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "limit", "Compute the infinite-width limit of a run file, with error bars",
      "It raises the width, or refines the spectral solver's grid, until the 95% error bars of f\n"
      "meet the accuracy. With --continue it goes on from an earlier output, also to a finer\n"
      "accuracy.",
      limit_command);
  add_run_options(app, arguments);
  add_alone_option(app);
  add_accuracy_option(app, arguments->accuracy)->required();
}

void add_optimum(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "optimum", "Bracket the optimum over networks of all widths, with a proof",
      "For a homogeneous activation on a sample. With weight decay it brackets the least objective.\n"
      "Without, it brackets the least Barron norm of an interpolant, or under the logistic loss the\n"
      "largest margin. It writes the best network as a run. If solver.max_seconds is too short for\n"
      "the gap, the bracket is wider, and the exit status is 3.",
      optimum_command);
  add_run_options(app, arguments);
  app->get_option("--force")->remove_excludes(app->get_option("--continue"));
  app->remove_option(app->get_option("--continue"));
  app->add_option("--gap", arguments->gap, "The relative width of the bracket to reach (default: 1e-6)")
      ->type_name("G");
  app->add_flag("--json", arguments->json, "Print JSON");
}

void add_sweep(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "sweep", "Simulate a run file at every combination of some keys' values",
      "It writes a file for each run, and the table summary.csv. The same command again skips the\n"
      "finished runs and resumes the others. Keys that are joined by + take each value together, as\n"
      "in --over data.dim+teacher.count=8,10.",
      sweep_command);
  add_run_options(app, arguments);
  add_alone_option(app);
  app->add_option("--over", arguments->axes, "A key and its values; repeat it for a grid")
      ->type_name("KEY=A,B,C")
      ->required();
  CLI::Option* limit = app->add_flag("--limit")->description(
      "Compute each member's infinite-width limit, in place of a run; or, if particles.count or "
      "network.hidden takes the value inf, only that of those members");
  limit->needs(add_accuracy_option(app, arguments->accuracy)->needs(limit));
  app->get_option("--output")
      ->description("The folder to write (default: output/NAME, or output/NAME-limit)");
  app->get_option("--force")->description("Make every run afresh");
  app->get_option("--continue")->description("Skip the finished runs and resume the others (the default)");
}

}  // namespace

void add_study_commands(CommandLine& line) {
  add_limit(line);
  add_optimum(line);
  add_sweep(line);
}

}  // namespace rhoflow::cli
