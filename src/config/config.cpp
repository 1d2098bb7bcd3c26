// Defaults, and the rules that join several keys.
#include "rhoflow/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/activation_keys.hpp"
#include "config/conflicts.hpp"
#include "config/generated_keys.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "support/limits.hpp"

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
  if (!config.has_fixed_step() || config.solver.step || seeks_gibbs_state(config)) return;
  if (!method_named(config.solver.method).is_automatic) {
    refuse(config, "solver.method",
           fmt::format("solver.method = \"{}\" needs solver.step", config.solver.method));
  }
  std::string_view key = "solver.momentum";
  if (config.flow.path_penalty > 0) key = "flow.path_penalty";
  if (config.flow.temperature > 0) key = "flow.temperature";
  refuse(config, key, fmt::format("{} needs solver.step", key));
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
  return method.is_automatic ? flow.temperature > 0 || flow.path_penalty > 0 || solver.momentum > 0
                             : method.has_fixed_step;
}

void check(const Config& config) {
  // Members may have been set in code, which no parser has seen.
  Config copy = config;
  for (const Option& option : options()) {
    if (const auto value = option.value(config)) option.assign(copy, *value, {});
  }
  check_exclusions(config);
  check_activations(config);
  refuse_conflicts(config);
  check_needs(config);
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
