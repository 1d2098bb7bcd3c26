// `compare`, `decompose` and `anneal`
#include "rhoflow/adaptive.hpp"

#include <utility>
#include "cli/output.hpp"

#include "cli/report.hpp"
#include "cli/run.hpp"
#include "cli/terminal.hpp"
#include "cli/theory.hpp"
#include "data/encoding.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow::cli {
namespace {

Json to_json(const Comparison& comparison) {
  Json scores = Json::array();
  for (const Score& score : comparison.scores) {
    scores.push_back({{"predictor", score.predictor},
                      {"train_loss", score.train_loss},
                      {"test_loss", score.test_loss},
                      {"rank", score.rank ? Json(*score.rank) : Json()}});
    if (!score.reason.empty()) scores.back()["reason"] = score.reason;
  }
  return {{"time", comparison.time}, {"ridge", comparison.ridge}, {"scores", scores}};
}

Json to_json(const DecayStage& stage) {
  return {{"weight_decay", stage.weight_decay},   {"file", stage.file.string()},
          {"time", stage.summary.progress.time},  {"loss", stage.loss},
          {"test_loss", stage.test_loss},         {"rank", stage.rank},
          {"max_potential", stage.max_potential}, {"ridgeless_gap", stage.ridgeless_gap}};
}

void remark_unless_stationary(const RunFile& file) {
  if (file.status() == Status::stationary) return;
  fmt::print(stderr, "note: {} did not end stationary, so its last frame stands in for its state of rest\n",
             file.path().string());
}

std::vector<double> default_decays(const Config& config) {
  if (config.flow.weight_decay == 0) throw InputError("give --decays, or a flow.weight_decay to start from");
  std::vector<double> decays;
  // Rounded through decimal digits, so that the files have short names.
  for (const double divisor : {1e0, 1e1, 1e2, 1e3, 1e4}) {
    decays.push_back(std::strtod(cell(config.flow.weight_decay / divisor, 15).c_str(), nullptr));
  }
  return decays;
}

}  // namespace

int compare_command(const CompareArguments& arguments) {
  const Comparison comparison = compare_kernels(RunFile(arguments.file), {arguments.time, arguments.ridge});
  if (arguments.json) {
    print_json(to_json(comparison));
    return done;
  }
  fmt::print("{}, with the kernels at t = 0 and t = {:g}\n\n",
             comparison.ridge > 0 ? fmt::format("Ridge regression at κ = {:g}", comparison.ridge)
                                  : "Ridgeless regression",
             comparison.time);
  constexpr std::string_view row = "{:<12}{:<13}{:<13}{}\n";
  fmt::print(row, "predictor", "train loss", "test loss", "rank");
  for (const Score& score : comparison.scores) {
    fmt::print(
        row, score.predictor, cell(score.train_loss, 4), cell(score.test_loss, 4),
        score.rank ? std::to_string(*score.rank) : (score.reason.empty() ? "-" : "skipped: " + score.reason));
  }
  return done;
}

int decompose_command(const DecomposeArguments& arguments) {
  const RunFile sampled(arguments.sampled), population(arguments.population);
  const Decomposition terms = decompose_error(sampled, population);
  remark_unless_stationary(sampled);
  remark_unless_stationary(population);
  const Json values{{"representation", terms.representation},
                    {"approximation", terms.approximation},
                    {"variance", terms.variance},
                    {"bias", terms.bias},
                    {"sum", terms.sum()},
                    {"ridgeless_error", terms.ridgeless_error},
                    {"network_error", terms.network_error},
                    {"variance_factor", terms.variance_factor},
                    {"sampled_rank", terms.sampled_rank},
                    {"population_rank", terms.population_rank}};
  if (arguments.json) {
    print_json(values);
    return done;
  }
  for (const auto& [name, value] : values.items()) fmt::print("{:<18}{:.4g}\n", name, value.get<double>());
  return done;
}

int anneal_command(const AnnealArguments& arguments) {
  const Config config = load_config(arguments.run.run_file, arguments.run.overrides);
  Terminal terminal(arguments.run.quiet);
  Monitor monitor = terminal.monitor();
  monitor.described = [&, is_due = leaves_target_unsaid(config.data)](const Data& data,
                                                                      const auto&... /*the rest*/) mutable {
    if (std::exchange(is_due, false)) monitor.note("the data has " + describe_columns(data.encoding));
  };
  Json stages = Json::array();
  const auto staged = [&](const DecayStage& stage) {
    stages.push_back(to_json(stage));
    if (arguments.json) return;
    terminal.clear_bar();
    constexpr std::string_view row = "{:<10}{:<12}{:<12}{:<6}{:<13}{:<15}{}\n";
    if (stages.size() == 1)
      fmt::print(row, "decay", "loss", "test loss", "rank", "max |Φ| / κ", "ridgeless gap", "file");
    fmt::print(row, cell(stage.weight_decay, 4), cell(stage.loss, 4), cell(stage.test_loss, 4), stage.rank,
               cell(stage.max_potential / stage.weight_decay, 4), cell(stage.ridgeless_gap, 3),
               stage.file.string());
    std::fflush(stdout);
  };
  const Output folder(arguments.run, "-anneal");
  const AnnealOptions options{arguments.decays.empty() ? default_decays(config) : arguments.decays,
                              folder.path(), existing_policy(arguments.run), staged};
  const DecayStage last = anneal(config, options, monitor).back();
  terminal.clear_bar();
  if (arguments.json) print_json({{"stages", stages}});
  if (!is_complete(last.summary.status)) {
    terminal.say(fmt::format("{} at weight decay {:g}: {}", name(last.summary.status), last.weight_decay,
                             last.summary.reason));
    if (last.summary.can_resume)
      terminal.say("to go on: give the same command -o " + shell_word(options.folder.string()) +
                   " --continue");
  }
  return exit_status(last.summary.status);
}

}  // namespace rhoflow::cli
