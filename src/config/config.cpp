// Defaults, and the rules that join several keys.
#include "rhoflow/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/activation_keys.hpp"
#include "config/conflicts.hpp"
#include "config/generated_keys.hpp"
#include "config/limit_kind.hpp"
#include "config/loss_key.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "rhoflow/errors.hpp"
#include "support/formula.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

bool given(const Config& config, std::string_view key) {
  return config.origins.contains(std::string(key));
}

void check_precision(const Config& config) {
  if (config.solver.precision != "single" || config.is_population()) return;
  if (config.until_stationary())
    refuse(config, "solver.precision",
           "solver.precision = \"single\" cannot tell rest from its own rounding; leave it at \"auto\"");
  if (config.has_fixed_step() || config.solver.tolerance >= least_single_tolerance) return;
  refuse(config, "solver.precision",
         fmt::format(
             "solver.precision = \"single\" cannot reach a solver.tolerance under {:g}; leave it at \"auto\"",
             least_single_tolerance));
}

void check_exclusions(const Config& config) {
  for (const Option& option : options()) {
    for (const std::string_view other : option.excludes) {
      if (given(config, option.key) && given(config, other)) {
        refuse(config, other,
               fmt::format("{} excludes {} ({}); remove one of them", other, option.key,
                           config.origins.at(std::string(option.key))));
      }
    }
  }
}

// Keys that ask for another key, or for a value of it.
void check_needs(const Config& config) {
  if (find_option("teacher.bias").applies(config) && config.teacher.bias > 0 &&
      !config.data.bias.value_or(false)) {
    refuse(config, "teacher.bias", "teacher.bias needs data.bias = true");
  }
  const Config::Start& start = config.particles;
  if (start.file.empty() && start.paired && start.count % 2 != 0) {
    refuse(config, "particles.count",
           fmt::format("particles.paired needs an even particles.count, not {}", start.count));
  }
  if (start.file.empty() && start.paired && start.outer == "positive")
    refuse(config, "particles.outer",
           "particles.paired needs both signs, and particles.outer is \"positive\"");
  if (config.solver.steps && !config.has_fixed_step()) {
    refuse(config, "solver.steps",
           fmt::format("solver.steps needs fixed steps, and solver.method = \"{}\" is adaptive; give "
                       "solver.until instead",
                       config.solver.method));
  }
  if (!config.has_fixed_step() || config.solver.step || seeks_gibbs_state(config)) return;
  if (!method_named(config.solver.method).is_automatic) {
    refuse(config, "solver.method",
           fmt::format("solver.method = \"{}\" needs solver.step", config.solver.method));
  }
  std::string_view key = "solver.momentum";
  if (!config.solver.schedule.empty()) key = "solver.schedule";
  if (config.solver.steps) key = "solver.steps";
  if (config.flow.path_penalty > 0) key = "flow.path_penalty";
  if (config.flow.temperature > 0) key = "flow.temperature";
  refuse(config, key, fmt::format("{} needs solver.step", key));
}

// Checks up to a thousand of the steps. The solver checks each step again when it takes it.
void check_schedule(const Config& config, std::string_view key, const std::string& text) {
  if (text.empty() || !config.has_fixed_step()) return;
  const double step = config.solver.step.value();
  const double steps = config.until_stationary() ? 1 : std::ceil(config.solver.until / step - 1e-6);
  const auto count = static_cast<Index>(std::clamp(steps, 1.0, 1000.0));
  const Matrix times = step * Eigen::ArrayXd::LinSpaced(count, 0, std::max(steps - 1, 0.0)).round();
  try {
    Index lowest = 0;
    if (const double least = Formula(text, {"t"}).finite_values(times).minCoeff(&lowest); least < -1e-12)
      throw InputError(fmt::format("it must not be negative, and is {:g} at t = {:g}", least, times(lowest)));
  } catch (const InputError& error) {
    refuse(config, key, fmt::format("{}: {}", key, error.what()));
  }
}

void check_own_code(const Config& config) {
  const ModelKind& kind = kind_of(config);
  if (config.own.model && !config.network.kind.empty() && config.network.kind != kind.name) {
    refuse(config, "network.kind",
           fmt::format("network.kind is \"{}\", and the model that is given is {}", config.network.kind,
                       kind.noun));
  }
  const Config::Start& start = config.particles;
  if (config.own.start && (!start.file.empty() || !config.network.file.empty())) {
    refuse(config, start.file.empty() ? "network.file" : "particles.file",
           "a starting law of your own excludes a start from a file or an array");
  }
  if (has_own_start(config) && (start.init == "sphere" || start.init == "teacher")) {
    refuse(config, "particles.init",
           fmt::format("a starting law of your own takes particles.init = \"own\" or \"own-quadrature\", not "
                       "\"{}\"",
                       start.init));
  }
  for (const auto& [name, observable] : config.own.observables) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter >= 0x80;
    };
    if (name.empty() || !std::ranges::all_of(name, is_plain) || name.ends_with("_error") || name == "time") {
      throw InputError(fmt::format(
          "{} cannot name an observable: use letters, digits, _ and -, and neither \"time\" nor an ending "
          "\"_error\", which files use themselves",
          quote(name)));
    }
  }
}

void check_times(const Config& config) {
  const std::vector<double>& times = config.output.times;
  if (std::ssize(times) > max_frames) {
    refuse(config, "output.times",
           fmt::format("output.times lists {} times, and at most {} are allowed", times.size(), max_frames));
  }
  if (!times.empty() && std::ranges::max(times) > config.solver.until) {
    refuse(config, "output.times",
           fmt::format("output.times reaches {}, past solver.until = {}", std::ranges::max(times),
                       config.solver.until));
  }
}

}  // namespace

Config::Config() {
  for (const Option& option : options()) {
    if (option.preset) option.assign(*this, *option.preset, {});
  }
}

bool Config::is_population() const {
  return data.file.empty() && std::isinf(data.samples);
}

bool Config::until_stationary() const {
  return std::isinf(solver.until);
}

bool Config::has_fixed_step() const {
  const Method& method = method_named(solver.method);
  if (!method.is_automatic) return method.has_fixed_step;
  return flow.temperature > 0 || flow.path_penalty > 0 || solver.momentum > 0 || solver.steps ||
         !solver.schedule.empty();
}

bool has_own_start(const Config& config) {
  return config.own.start || config.particles.init.starts_with("own") || kind_of(config).has.own_code;
}

void settle_keys(Config& config) {
  Config::Stepping& solver = config.solver;
  if (solver.steps && solver.step) solver.until = static_cast<double>(*solver.steps) * *solver.step;
  if (config.own.model && config.network.kind.empty()) config.network.kind = kind_of(config).name;
  std::string& init = config.particles.init;
  if (has_own_start(config) && (init == "gaussian" || init == "quadrature"))
    init = init == "gaussian" ? "own" : "own-quadrature";
}

void check(const Config& config) {
  // Members may have been set in code, which no parser has seen.
  Config copy = config;
  for (const Option& option : options()) {
    if (const auto value = option.value(config)) option.assign(copy, *value, {});
  }
  check_exclusions(config);
  check_activations(config);
  loss_of(config);
  check_own_code(config);
  refuse_conflicts(config);
  check_needs(config);
  check_schedule(config, "solver.schedule", config.solver.schedule);
  check_schedule(config, "flow.temperature", config.flow.temperature_schedule);
  check_generated_keys(config);
  check_times(config);
  check_precision(config);
}

std::vector<std::string> idle_keys(const Config& config) {
  std::vector<std::string> notes;
  for (const Option& option : options()) {
    if (!given(config, option.key)) continue;
    if (const char* reason = option.idleness(config)) {
      notes.push_back(fmt::format("{}: {} has no effect: {}", config.origins.at(std::string(option.key)),
                                  option.key, reason));
    }
  }
  return notes;
}

}  // namespace rhoflow
