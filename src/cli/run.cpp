// `run` and `resume`
#include "cli/run.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/agreement.hpp"
#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"
#include "run/on_ranks.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace rhoflow::cli {
namespace {

namespace fs = std::filesystem;

std::string last_diagnostics(const RunFile& file) {
  const auto last = [&](const char* name) {
    return file.slab(std::string("/diagnostics/") + name, file.frames() - 1)[0];
  };
  std::string line = "loss " + reliable_digits(file, "loss");
  if (last("objective") != last("loss")) line += ", objective " + reliable_digits(file, "objective");
  if (file.has("/data/test_inputs")) line += ", test loss " + reliable_digits(file, "test_loss");
  line += fmt::format(", speed {:.2g}", last("speed"));
  // It is NaN for a flow that has no balance law.
  if (const double imbalance = last("imbalance");
      file.config().flow.train == "both" && !std::isnan(imbalance))
    line += fmt::format(", imbalance {:.2g}", imbalance);
  return line;
}

double parse_until(const std::string& text) {
  try {
    return parse_config("", {"solver.until=" + text}).solver.until;
  } catch (const InputError&) {
    throw InputError(fmt::format("--until takes a time or stationary, not {}", quote(text)));
  }
}

int report(Terminal& terminal, const Summary& summary, const fs::path& output, bool quiet) {
  if (!hand_over_to_lead()) return done;
  terminal.clear_bar();
  const Progress& end = summary.progress;
  if (!quiet && end.frames > 0) {
    const RunFile file(output);
    if (is_complete(summary.status)) fmt::print("{}: {}\n", name(summary.status), summary.reason);
    fmt::print("  {}\n", last_diagnostics(file));
    if (!std::isnan(summary.error) && summary.status != Status::inexact)
      fmt::print("  {} for a tolerance of {:g}\n", read_accuracy(file).describe(),
                 file.config().solver.tolerance);
    fmt::print("  {} steps in {:.3g} s; {} frames in {} ({})\n", end.steps, end.seconds, file.frames(),
               output.string(), format_bytes(static_cast<double>(fs::file_size(output))));
    if (ranks().size() > 1) fmt::print("  rank 0 sent {:.0f} bytes\n", ranks().bytes_sent());
    std::fflush(stdout);
  }
  if (!is_complete(summary.status)) {
    terminal.say(fmt::format("{}: {}", name(summary.status), summary.reason));
    if (end.frames > 0 && summary.can_resume)
      terminal.say("to go on: rhoflow resume " + shell_word(output.string()));
  }
  return exit_status(summary.status);
}

}  // namespace

Existing existing_policy(const RunArguments& arguments) {
  if (arguments.go_on) return Existing::resume;
  return arguments.force ? Existing::replace : Existing::refuse;
}

int exit_status(Status status) {
  if (status == Status::interrupted) return after_signal + caught_signal();
  return is_complete(status) ? done : stopped_short;
}

int run_command(const RunArguments& arguments) {
  require_like_ranks();
  const Config config = load_config(arguments.run_file, arguments.overrides);
  require_same_work(arguments, config, ".h5");
  const Output chosen(arguments, ".h5");
  const fs::path& output = chosen.path();
  Terminal terminal(arguments.quiet);
  return report(terminal, run(ranks(), config, output, existing_policy(arguments), terminal.monitor()),
                output, arguments.quiet);
}

int resume_command(const ResumeArguments& arguments) {
  require_like_ranks();
  require_same_work(arguments);
  ResumeOptions options{.until = {}, .max_seconds = arguments.max_seconds, .device = arguments.device};
  if (arguments.until) options.until = parse_until(*arguments.until);
  Terminal terminal(arguments.quiet);
  return report(terminal, resume(ranks(), arguments.file, options, terminal.monitor()), arguments.file,
                arguments.quiet);
}

}  // namespace rhoflow::cli
