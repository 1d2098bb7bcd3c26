#include "config/flow_rules.hpp"

#include <fmt/format.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "config/option.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {
namespace {

// Something that a run may have, the key that gives it, and why that rules something out.
struct Obstacle {
  bool is_present;
  std::string_view key;
  std::string_view reason;
};

std::string setting(const Config& config, std::string_view key) {
  const auto value = find_option(key).value(config);
  return value ? fmt::format("{} = {}", key, format_value(*value)) : std::string(key);
}

void rule_out(const Config& config, const std::string& subject, std::initializer_list<Obstacle> obstacles) {
  for (const auto& [is_present, key, reason] : obstacles) {
    if (!is_present) continue;
    refuse(config, key, fmt::format("{} does not go with {}: {}", subject, setting(config, key), reason));
  }
}

void rule_out_for_key(const Config& config, std::string_view key, std::initializer_list<Obstacle> obstacles) {
  rule_out(config, setting(config, key), obstacles);
}

void check_teacher(const Config& config) {
  if (!find_option("teacher.activation").applies(config)) return;
  const Config::Teacher& teacher = config.teacher;
  const bool has_biases = teacher.file.empty() && teacher.bias > 0;
  if (has_biases && !config.data.bias.value_or(false)) {
    refuse(config, "teacher.bias", "teacher.bias needs data.bias = true");
  }
  if (teacher.hermite.empty()) return;
  rule_out(config, "teacher.hermite",
           {{teacher.activation != "relu", "teacher.activation", "each of them sets the teacher's σ"},
            {has_biases, "teacher.bias", "a Hermite ridge has no bias"},
            {config.is_population() && config.data.bias.value_or(false), "data.bias",
             "the population has no closed form for both here; give data.samples a number"}});
}

void check_start(const Config& config) {
  const Config::Start& start = config.particles;
  if (!start.file.empty()) return;
  if (start.paired && start.count % 2 != 0) {
    refuse(config, "particles.count",
           fmt::format("particles.paired needs an even particles.count, not {}", start.count));
  }
  if (start.init != "teacher") return;
  constexpr std::string_view sets_weights = "the teacher sets the weights",
                             needs_relu = "the draw needs ReLU on both sides",
                             needs_units = "the teacher acts on the inputs as they were generated";
  rule_out_for_key(config, "particles.init",
                   {{start.scaling != "mean-field", "particles.scaling", sets_weights},
                    {!starts_balanced(config), "particles.outer", sets_weights},
                    {start.paired, "particles.paired", sets_weights},
                    {start.output_scale != 1, "particles.output_scale", sets_weights},
                    {config.flow.activation != "relu", "flow.activation", needs_relu},
                    {config.teacher.activation != "relu", "teacher.activation", needs_relu},
                    {!config.teacher.hermite.empty(), "teacher.hermite", needs_relu},
                    {config.data.standardize, "data.standardize", needs_units},
                    {config.data.input_scale.value_or(1) != 1, "data.input_scale", needs_units}});
}

void check_method(const Config& config, const Flow& flow) {
  const std::string& method = config.solver.method;
  if (!config.has_fixed_step()) {
    rule_out_for_key(
        config, "solver.method",
        {{flow.temperature > 0, "flow.temperature", "noise needs the fixed steps of euler or sgd"},
         {flow.path_penalty > 0, "flow.path_penalty",
          "its kinks need the fixed steps of euler, sgd or adam"}});
  } else if (method == "auto" && !config.solver.step) {
    const std::string_view key = flow.temperature > 0 ? "flow.temperature" : "flow.path_penalty";
    refuse(config, key, fmt::format("{} needs solver.step", key));
  }
  if (method == "characteristics") {
    rule_out_for_key(
        config, "solver.method",
        {{!flow.activation.is_relu(), "flow.activation", "its paths are those of ReLU; use \"auto\""},
         {!flow.common_decay(), "flow.weight_decay",
          "with unequal layer rates the paths have no closed form; use \"auto\""}});
  } else if (method == "exponential") {
    rule_out_for_key(config, "solver.method",
                     {{flow.trains_inner, "flow.train", "the flow is linear only with \"outer\""},
                      {flow.loss != Loss::squared, "flow.loss", "the flow is linear only with \"squared\""}});
  } else if (method == "adam") {
    rule_out_for_key(config, "solver.method",
                     {{flow.temperature > 0, "flow.temperature", "use euler or sgd"}});
  }
}

void check_batches(const Config& config) {
  const std::string& sampling = config.solver.sampling;
  if (sampling.empty() || !find_option("solver.sampling").applies(config)) return;
  rule_out_for_key(
      config, "solver.sampling",
      {{sampling != "fresh" && config.is_population(), "data.samples", "the population has no rows to reuse"},
       {sampling == "fresh" && !config.data.file.empty(), "data.file", "only generated rows can be fresh"}});
}

void check_rest(const Config& config, const Flow& flow) {
  const bool has_kinks = flow.activation.is_relu() && !config.is_population();
  constexpr std::string_view restless = "the particles never come to rest; give it a time";
  rule_out_for_key(
      config, "solver.until",
      {{flow.temperature > 0, "flow.temperature", restless},
       {flow.path_penalty > 0, "flow.path_penalty", restless},
       {config.solver.method == "sgd" || config.solver.method == "adam", "solver.method", restless},
       {flow.loss == Loss::logistic && flow.weight_decay == 0, "flow.loss",
        "on separable rows the weights grow for ever; give it a time, or add flow.weight_decay"},
       {has_kinks && !flow.common_decay(), "flow.weight_decay",
        "with unequal layer rates no solver lands on the kinks; give it a time"}});
}

// Its starts integrate the radius out, which needs homogeneity, and it tightens the time stepping.
void check_limit(const Config& config, const Flow& flow) {
  constexpr std::string_view needs_balance = "its quadrature is over a balanced start",
                             needs_tolerance = "it cannot tighten a fixed step";
  rule_out(
      config, "limit",
      {{config.particles.scaling != "mean-field", "particles.scaling",
        "that scaling has no mean-field limit"},
       {!starts_balanced(config), "particles.outer", needs_balance},
       {config.particles.init == "teacher", "particles.init", "its quadrature is over an isotropic start"},
       {!flow.activation.is_relu(), "flow.activation", "its quadrature needs a homogeneous activation"},
       {flow.temperature > 0, "flow.temperature", needs_tolerance},
       {flow.path_penalty > 0, "flow.path_penalty", needs_tolerance},
       {config.solver.method == "sgd" || config.solver.method == "adam", "solver.method", needs_tolerance},
       {config.output.linearised, "output.linearised", "only a run records it"}});
  if (config.solver.method != "spectral") return;
  constexpr std::string_view plain_only = "it solves the plain flow only; use \"auto\"";
  rule_out_for_key(config, "solver.method",
                   {{flow.inner_rate != 1, "flow.inner_rate", plain_only},
                    {flow.outer_rate != 1, "flow.outer_rate", plain_only},
                    {config.particles.output_scale != 1, "particles.output_scale", plain_only},
                    {config.data.bias.value_or(false), "data.bias", plain_only}});
}

}  // namespace

bool starts_balanced(const Config& config) {
  const Config::Start& start = config.particles;
  return start.outer.empty() ? start.scaling == "mean-field" : start.outer == "balanced";
}

void check_flow_rules(const Config& config) {
  const Flow flow = make_flow(config);
  check_teacher(config);
  check_start(config);
  if (config.limit.is_sought) check_limit(config, flow);
  if (config.until_stationary()) check_rest(config, flow);
  check_method(config, flow);
  check_batches(config);
  if (config.output.linearised) {
    rule_out_for_key(config, "output.linearised",
                     {{!flow.common_decay(), "flow.weight_decay",
                       "with unequal layer rates it is not the flow of one kernel"}});
  }
}

}  // namespace rhoflow
