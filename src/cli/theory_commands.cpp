// The options of verify, curvature, predict, export, compare, bounds, decompose and anneal.
#include "cli/command_line.hpp"
#include "cli/theory.hpp"

namespace rhoflow::cli {
namespace {

void add_file(CLI::App* app, std::string& file) {
  app->add_option("FILE", file, "The output of a run")->required();
}

void add_time(CLI::App* app, std::optional<double>& time) {
  app->add_option("--time", time, "The time, which may lie between frames (default: the end)")
      ->type_name("T");
}

void add_verify(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "verify", "Check the balance law and the other laws of the flow on a run's stored weights",
      "It prints each check's value, threshold and verdict, and exits with 1 if one fails. A check\n"
      "whose hypotheses do not hold is skipped, with the reason. The JSON has checks (each with\n"
      "name, status, value, threshold, and perhaps reason and note), passed, time, curvature (null\n"
      "unless the last frame is at rest) and potential (with max, direction, exact, global_minimum,\n"
      "excess and conclusion).",
      verify_command);
  add_file(app, arguments->file);
  app->add_option("--require", arguments->required, "Fail if this check is skipped")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  app->add_flag("--json", arguments->json, "Print JSON");
  add_threads_option(app);
}

void add_curvature(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "curvature", "Find the Hessian's extreme eigenvalues, and tell a minimum from a saddle",
      "The Hessian is that of the objective J, in the flow's own metric. At rest the verdict is a\n"
      "strict minimum, a saddle or flat. The JSON has time, least, greatest, error, directions,\n"
      "verdict, margin, way_down and conclusion, as Python's Curvature does.",
      curvature_command);
  add_file(app, arguments->file);
  add_time(app, arguments->time);
  app->add_option("--count", arguments->count, "The number of eigenvalues to find at each end (default: 5)")
      ->type_name("K");
  app->add_flag("--json", arguments->json, "Print JSON");
  add_threads_option(app);
}

void add_predict(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "predict", "Print a run's predictions at new inputs, as CSV",
      "INPUTS is read as the training file was. Columns are matched by name if both have a header,\n"
      "and otherwise by position. The learned kernel is K_outer, or K_inner if the outer layer is\n"
      "frozen.",
      predict_command);
  add_file(app, arguments->file);
  app->add_option("INPUTS", arguments->inputs, "A table with the run's input columns, in your own units")
      ->required();
  app->add_option("--method", arguments->method,
                  "network (the default); or ridge or ridgeless, with the learned kernel")
      ->type_name("NAME");
  add_time(app, arguments->time);
  app->add_option("--ridge", arguments->ridge, "For ridge: the penalty κ (default: the run's weight decay)")
      ->type_name("KAPPA");
  app->add_option("--cutoff", arguments->cutoff,
                  "For ridgeless: drop eigenvalues below this share of the largest (default: 1e-10)")
      ->type_name("C");
  app->add_option("--set", arguments->overrides,
                  "How to read INPUTS: data.delimiter, decimal, header, skip_lines, ignore or missing")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_threads_option(app);
}

void add_export(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "export", "Write the weights of one time as CSV, or a whole run for ParaView",
      "The CSV has every digit, so particles.file, or network.file for a deep model, starts another\n"
      "run exactly there. With one input and a piecewise linear activation it also has the columns\n"
      "knot, the input at which a particle switches on or off, and slope_change, the jump in the\n"
      "slope of f there.",
      export_command);
  add_file(app, arguments->file);
  app->add_option("OUT", arguments->output, "Where to write: a .csv or a .vtkhdf file")->required();
  add_time(app, arguments->time);
  app->add_flag("--force", arguments->force, "Replace OUT if it exists");
}

void add_compare(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "compare", "Compare regression with the initial and the learned kernels",
      "It fits the training rows with each kernel, and prints the losses on the training and test\n"
      "rows beside the network's.",
      compare_command);
  add_file(app, arguments->file);
  add_time(app, arguments->time);
  app->add_option("--ridge", arguments->ridge,
                  "The penalty κ; 0 is ridgeless (default: the run's weight decay)")
      ->type_name("KAPPA");
  app->add_flag("--json", arguments->json, "Print JSON");
  add_threads_option(app);
}

void add_bounds(CommandLine& line) {
  const auto [app, arguments] = line.command(
      "bounds", "Measure the Rademacher complexity, and evaluate the bounds on generalisation",
      "It sets the complexity of the Barron ball on the run's rows beside Bach's bound, and the\n"
      "estimate for the path penalty beside the test risk. It needs a finite sample and a homogeneous\n"
      "activation. The JSON has the names that Python's Bounds has.",
      bounds_command);
  BoundsOptions& options = arguments->options;
  add_file(app, arguments->file);
  add_time(app, options.time);
  app->add_option("--draws", options.draws, "The number of random sign patterns (default: 100)")
      ->type_name("N");
  app->add_option("--seed", options.seed, "The seed of the signs (default: 0)")->type_name("S");
  app->add_option("--delta", options.delta, "The estimate holds with probability 1 - D (default: 0.05)")
      ->type_name("D");
  app->add_option("--norm", options.norm,
                  "The target's Barron norm (default: the teacher's, or else the network's)")
      ->type_name("Q");
  app->add_flag("--json", arguments->json, "Print JSON");
  add_threads_option(app);
}

void add_decompose(CommandLine& line) {
  const auto [app, arguments] =
      line.command("decompose", "Split the true error of a sampled run into the four terms that bound it",
                   "The terms are those of Dou and Liang's Proposition 4.2: representation, approximation,\n"
                   "variance and bias.",
                   decompose_command);
  app->add_option("SAMPLED", arguments->sampled, "The output of a run on a Gaussian sample")->required();
  app->add_option("POPULATION", arguments->population, "The output of the same run with data.samples = inf")
      ->required();
  app->add_flag("--json", arguments->json, "Print JSON");
  add_threads_option(app);
}

void add_anneal(CommandLine& line) {
  const auto [app, arguments] =
      line.command("anneal", "Lower the weight decay in stages, towards ridgeless regression",
                   "Each stage runs to rest from the end of the one before, and is compared with ridgeless\n"
                   "regression.",
                   anneal_command);
  add_run_options(app, &arguments->run);
  app->add_option(
         "--decays", arguments->decays,
         "The weight decays, decreasing (default: the run file's, then four more, each a tenth of the last)")
      ->type_name("A,B,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app->add_flag("--json", arguments->json, "Print JSON");
}

}  // namespace

void add_theory_commands(CommandLine& line) {
  for (const auto add : {add_verify, add_curvature, add_predict, add_export, add_compare, add_bounds,
                         add_decompose, add_anneal})
    add(line);
}

}  // namespace rhoflow::cli
