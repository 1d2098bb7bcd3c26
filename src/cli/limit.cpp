// `limit`, and `info` on what it writes.
#include "rhoflow/limit.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/agreement.hpp"
#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "cli/run.hpp"
#include "cli/studies.hpp"
#include "cli/terminal.hpp"
#include "commands/summary.hpp"
#include "rhoflow/run_file.hpp"
#include "run/on_ranks.hpp"
#include "store/stored_arrays.hpp"
#include "store/writer_lock.hpp"
#include "support/text.hpp"

namespace rhoflow::cli {
namespace {

std::string announce(const LimitLevel& level) {
  if (level.width == 0) return "the closed form";
  return fmt::format(
      "width {}{}{}{}{}", level.width,
      level.replicates > 1 ? fmt::format(", {} replicates", level.replicates) : "",
      level.tolerance > 0 ? fmt::format(", tolerance {:.2g}", level.tolerance) : "",
      std::isnan(level.seconds) ? "" : fmt::format(": about {:.3g} s", level.seconds),
      std::isfinite(level.seconds_to_finish)
          ? fmt::format(", and about {:.3g} s in all to reach the accuracy", level.seconds_to_finish)
          : "");
}

}  // namespace

int limit_command(const LimitArguments& arguments) {
  const Config config = load_config(arguments.run_file, arguments.overrides);
  require_same_work(arguments, config, "-limit.h5");
  require_same("--accuracy", fmt::to_string(arguments.accuracy));
  const Output chosen(arguments, "-limit.h5");
  const std::filesystem::path& output = chosen.path();
  Terminal terminal(arguments.quiet);
  LimitMonitor monitor;
  monitor.stop = catch_stop_signals();
  monitor.note = [&](const std::string& note) { terminal.say("note: " + note); };
  if (!arguments.quiet) {
    monitor.planned = [&](const LimitLevel& level) { terminal.say(announce(level)); };
    monitor.measured = [&](const LimitLevel& level) {
      terminal.say(fmt::format("  error {:.3g}", level.error));
    };
  }
  const LimitSummary summary =
      limit(ranks(), config, arguments.accuracy, output, existing_policy(arguments), monitor);
  if (!hand_over_to_lead()) return done;

  const std::string verdict = fmt::format("{}: {}", name(summary.status), summary.reason);
  if (!arguments.quiet && !summary.levels.empty()) {
    if (is_complete(summary.status)) fmt::print("{}\n", verdict);
    fmt::print("{}", table_of_levels(summary));
    fmt::print("  written to {}\n", output.string());
    std::fflush(stdout);
  }
  if (!is_complete(summary.status)) {
    terminal.say(verdict);
    if (!summary.levels.empty() && summary.status != Status::failed)
      terminal.say("to go on: the same command with --continue -o " + shell_word(output.string()));
  }
  return exit_status(summary.status);
}

int limit_info_command(const InfoArguments& arguments) {
  LimitSummary summary = read_limit(arguments.file);
  const std::string config = runnable_config(OutputFile(arguments.file));
  if (summary.status == Status::running) {
    summary.reason = WriterLock::is_held(output_target(arguments.file))
                         ? "in progress"
                         : "its process is gone; go on with limit --continue";
  }
  if (!arguments.json) {
    fmt::print("{}\n{}", summarise(summary), config);
    return done;
  }
  using Json = nlohmann::ordered_json;
  Json levels = Json::array();
  for (const LimitLevel& level : summary.levels) {
    levels.push_back({{"width", level.width},
                      {"replicates", level.replicates},
                      {"tolerance", level.tolerance},
                      {"error", level.error},
                      {"scatter", level.scatter},
                      {"bias", level.bias},
                      {"stepping", level.stepping},
                      {"seconds", level.seconds}});
  }
  const Json info{{"file", arguments.file},     {"status", name(summary.status)},
                  {"reason", summary.reason},   {"time", summary.time},
                  {"loss", summary.loss},       {"loss_error", summary.loss_error},
                  {"rate", summary.rate},       {"levels", levels},
                  {"remarks", summary.remarks}, {"config", config}};
  fmt::print("{}\n", info.dump(2, ' ', false, Json::error_handler_t::replace));
  return done;
}

}  // namespace rhoflow::cli
