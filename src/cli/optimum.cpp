// `optimum`
#include "rhoflow/optimum.hpp"

#include "cli/output.hpp"
#include "cli/report.hpp"
#include "cli/run.hpp"
#include "cli/studies.hpp"
#include "cli/terminal.hpp"
#include "support/stopwatch.hpp"

namespace rhoflow::cli {

int optimum_command(const OptimumArguments& arguments) {
  constexpr double seconds_between_lines = 2;
  const Config config = load_config(arguments.run_file, arguments.overrides);
  const Output chosen(arguments, "-optimum.h5");
  Terminal terminal(arguments.quiet);
  OptimumOptions options{.gap = arguments.gap, .output = chosen.path(), .replace = arguments.force};
  options.stop = catch_stop_signals();
  options.note = [&](const std::string& note) { terminal.say("note: " + note); };
  const Stopwatch clock;
  double next_line = seconds_between_lines;
  if (!arguments.quiet) {
    options.forecast = [&](const std::string& line) { terminal.say(line); };
    options.progress = [&](const std::string& line) {
      if (clock.seconds() < next_line) return;
      next_line = 1.1 * clock.seconds() + seconds_between_lines;
      terminal.say(fmt::format("{}, after {:.0f} s", line, clock.seconds()));
    };
  }
  const Optimum best = optimum(config, options);

  const std::string verdict =
      fmt::format("{}: {}", best.is_certified() ? "certified" : name(best.status), best.reason);
  if (best.run && arguments.json) {
    print_json({{"quantity", best.quantity},
                {"lower", best.lower},
                {"upper", best.upper},
                {"gap", best.gap()},
                {"certified", best.is_certified()},
                {"estimate", best.estimate},
                {"status", name(best.status)},
                {"reason", best.reason},
                {"neurons", best.neurons},
                {"rounds", best.rounds},
                {"seconds", best.seconds},
                {"file", chosen.path().string()}});
  } else if (best.run && !arguments.quiet) {
    if (best.is_certified()) fmt::print("{}\n", verdict);
    fmt::print("  proved: {}\n", best.describe());
    if (!best.is_certified()) {
      fmt::print("  not proved: the search puts the {} bound at {:.7g}\n",
                 best.quantity == "margin" ? "upper" : "lower", best.estimate);
    }
    fmt::print("  {} neuron{} after {:.3g} s, written to {}\n", best.neurons, best.neurons == 1 ? "" : "s",
               best.seconds, chosen.path().string());
  }
  std::fflush(stdout);
  if (!best.is_certified()) terminal.say(verdict);
  return exit_status(best.status);
}

}  // namespace rhoflow::cli
