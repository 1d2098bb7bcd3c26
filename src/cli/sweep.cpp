#include "rhoflow/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/agreement.hpp"
#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "cli/run.hpp"
#include "cli/studies.hpp"
#include "cli/terminal.hpp"
#include "commands/sweep/grid.hpp"
#include "rhoflow/errors.hpp"
#include "run/on_ranks.hpp"
#include "support/text.hpp"

namespace rhoflow::cli {
namespace {

// Keys that are joined by "+" take each value together.
void add_tied(SweepAxis axis, std::vector<SweepAxis>& axes) {
  const std::size_t plus = axis.key.find('+');
  axes.push_back({trimmed(axis.key.substr(0, plus)), axis.values, axis.is_tied});
  if (plus != std::string::npos) add_tied({axis.key.substr(plus + 1), std::move(axis.values), true}, axes);
}

// The keys may be complete only with the swept ones, as euler is with --over solver.step.
Config load_base(const SweepArguments& arguments, const std::vector<SweepAxis>& axes) {
  std::vector<std::string> overrides = arguments.overrides;
  try {
    return load_config(arguments.run_file, overrides);
  } catch (const InputError&) {
    for (const SweepAxis& axis : axes) overrides.push_back(axis.key + "=" + axis.values.front());
    return load_config(arguments.run_file, overrides);
  }
}

std::string ending_of_folder(const SweepArguments& arguments) {
  return arguments.accuracy ? "-limit" : "";
}

void require_same_sweep(const SweepArguments& arguments, Config config, const std::vector<SweepAxis>& axes) {
  if (ranks().size() == 1) return;
  require_same("--accuracy", arguments.accuracy ? fmt::to_string(*arguments.accuracy) : "not given");
  config.limit.is_sought = arguments.accuracy.has_value();
  require_same_work(arguments, config, ending_of_folder(arguments));
  require_same("--over", fmt::format("{}", fmt::join(arguments.axes, " ")));
  std::vector<Config> members;
  for (GridPoint& point : make_grid(config, axes)) members.push_back(std::move(point.config));
  require_same_inputs(members);
}

}  // namespace

int sweep_command(const SweepArguments& arguments) {
  namespace fs = std::filesystem;
  std::vector<SweepAxis> axes;
  for (const std::string& text : arguments.axes) add_tied(parse_axis(text), axes);
  const Config config = load_base(arguments, axes);
  require_same_sweep(arguments, config, axes);
  // Always the same folder, so that the same command picks up where it left off.
  const fs::path folder = named_output(arguments, ending_of_folder(arguments));

  Terminal terminal(arguments.quiet);
  SweepMonitor monitor;
  monitor.stop = catch_stop_signals();
  monitor.note = [&](const std::string& note) { terminal.say("note: " + note); };
  monitor.ended = [&](const SweepMember& member, Index ended, Index members) {
    if (member.was_skipped || (arguments.quiet && is_complete(member.status))) return;
    terminal.say(fmt::format("[{}/{}] {}: {}{}{}", ended, members, member.file.stem().string(),
                             name(member.status), member.reason.empty() ? "" : ": ", member.reason));
  };
  const SweepSummary summary =
      sweep(ranks(), config, axes, folder, arguments.force ? Existing::replace : Existing::resume, monitor,
            arguments.accuracy);
  if (!hand_over_to_lead()) return done;

  const auto& members = summary.members;
  if (summary.table_is_kept) {
    terminal.say(fmt::format("some runs were refused, so {} is still that of the earlier sweep",
                             summary.table.string()));
  } else if (!arguments.quiet) {
    fmt::print("{} of {} members complete, {} of them from before; table in {}\n",
               std::ranges::count_if(members, is_complete, &SweepMember::status), members.size(),
               std::ranges::count(members, true, &SweepMember::was_skipped), summary.table.string());
  }
  if (summary.status == Status::interrupted || summary.status == Status::budget) {
    terminal.say(
        fmt::format("to go on: the same command again{}", arguments.force ? ", without --force" : ""));
  }
  return exit_status(summary.status);
}

}  // namespace rhoflow::cli
