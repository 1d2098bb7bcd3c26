// The combinations of keys that are refused. docs/reference/conflicts.md is printed from these tables.
#include "config/conflicts.hpp"

#include <fmt/format.h>

#include <string_view>
#include <vector>

#include "activation/activation.hpp"
#include "activation/of_run.hpp"
#include "config/generated_keys.hpp"
#include "config/limit_kind.hpp"
#include "config/method.hpp"
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "cuda/scope.hpp"
#include "loss/loss.hpp"
#include "rhoflow/flow.hpp"

namespace rhoflow {
namespace {

struct Run {
  const Config& keys;
  Flow flow;
  const Method& method;
  Command command;

  bool has_teacher() const { return find_option("teacher.activation").applies(keys); }
  const Capabilities& model() const { return kind_of(keys).has; }
  const LossFunction& loss() const { return loss_function(flow.loss); }
  /// Whether σ has kinks that the rows of a finite sample cross.
  bool has_kinks() const { return model().layers && has_kinks_on_rows(flow) && !keys.is_population(); }
};

// A property of a run. Messages show the setting of `key`, and the manual shows `words`.
struct Feature {
  std::string_view key;
  std::string_view words;
  bool (*holds)(const Run&);
};

#define FEATURE(name, key, words, ...)                             \
  constexpr Feature name {                                         \
    key, words, [](const Run& run) -> bool { return __VA_ARGS__; } \
  }

FEATURE(population, "data.samples", "the population", run.keys.is_population());
FEATURE(sample, "data.samples", "a finite sample", !run.keys.is_population());
FEATURE(data_file, "data.file", "a data file", !run.keys.data.file.empty());
FEATURE(other_inputs, "data.inputs", "inputs that are not Gaussian", run.keys.data.inputs != "gaussian");
FEATURE(dimension_free, "data.dim", "`data.dim = inf`", run.keys.data.dim == infinite_dimension);
FEATURE(unsolved_inputs, "data.inputs", "inputs that are not Gaussian, or Boolean at `data.dim = inf`",
        other_inputs.holds(run) && !(dimension_free.holds(run) && run.keys.data.inputs == "boolean"));
FEATURE(variances, "data.variances", "`data.variances`",
        !other_inputs.holds(run) && !has_standard_inputs(run.keys.data));
FEATURE(random_labels, "data.labels", "random labels", run.keys.data.labels != "teacher");
FEATURE(formula_population, "data.formula", "`data.formula` on the population",
        population.holds(run) && !run.keys.data.formula.empty());
FEATURE(standardized, "data.standardize", "`data.standardize`", run.keys.data.standardize);
FEATURE(input_scale, "data.input_scale", "`data.input_scale`", run.keys.data.input_scale.value_or(1) != 1);
FEATURE(bias, "data.bias", "a bias", run.keys.data.bias.value_or(false));

FEATURE(hermite, "teacher.hermite", "a Hermite teacher",
        run.has_teacher() && !run.keys.teacher.hermite.empty());
FEATURE(other_teacher, "teacher.activation", "a teacher that is not ReLU",
        !teacher_activation(run.keys).is_relu());
FEATURE(radial_teacher, "teacher.kind", "a radial teacher",
        find_option("teacher.kind").applies(run.keys) && run.keys.teacher.kind == "radial");
FEATURE(random_on_cube, "teacher.kind", "a random teacher on Boolean inputs",
        find_option("teacher.kind").applies(run.keys) && run.keys.teacher.kind == "random" &&
            other_inputs.holds(run));
FEATURE(teacher_bias, "teacher.bias", "`teacher.bias`",
        run.keys.teacher.file.empty() && run.keys.teacher.bias > 0);

FEATURE(particle_file, "particles.file", "a particle file", !run.keys.particles.file.empty());
FEATURE(drawn_start, "particles.init", "a start drawn from the teacher",
        !particle_file.holds(run) && run.keys.particles.init == "teacher");
FEATURE(own_start, "particles.init", "a starting law of your own", has_own_start(run.keys));
FEATURE(conventional, "particles.scaling", "the conventional scaling",
        run.keys.particles.scaling != "mean-field");
FEATURE(unbalanced, "particles.outer", "an unbalanced start", !starts_balanced(run.keys));
FEATURE(paired, "particles.paired", "a paired start", run.keys.particles.paired);
FEATURE(output_scale, "particles.output_scale", "an output scale", run.keys.particles.output_scale != 1);

FEATURE(not_relu, "flow.activation", "an activation that is not ReLU", !run.flow.activation.is_relu());
FEATURE(inhomogeneous, "flow.activation", "an activation that is not homogeneous",
        !run.flow.activation.is_homogeneous());
FEATURE(blob, "flow.activation", "`blob`", function_of(run.flow.activation).has_width);
FEATURE(kinks, "flow.activation", "kinks on a finite sample", run.has_kinks());
FEATURE(not_quadratic, "flow.loss", "a loss that is not the square", !run.loss().is_quadratic);
FEATURE(other_loss, "flow.loss", "a loss other than the square and the logistic",
        not_quadratic.holds(run) && run.flow.loss != loss_named("logistic"));
FEATURE(no_minimum, "flow.loss", "the logistic loss, or one that falls like it, without weight decay",
        run.flow.weight_decay == 0 && run.loss().falls_for_ever);
FEATURE(kinked_loss, "flow.loss", "a loss with a kink", run.loss().has_kink);
FEATURE(trained_inner, "flow.train", "a trained inner layer", run.flow.trains_inner);
FEATURE(frozen_outer, "flow.train", "a frozen outer layer", !run.flow.trains_outer);
FEATURE(frozen_layer, "flow.train", "a frozen layer", !run.flow.trains_both());
FEATURE(inner_rate, "flow.inner_rate", "an inner rate", run.flow.inner_rate != 1);
FEATURE(outer_rate, "flow.outer_rate", "an outer rate", run.flow.outer_rate != 1);
FEATURE(unequal_rates, "flow.inner_rate", "unequal layer rates", run.flow.inner_rate != run.flow.outer_rate);
FEATURE(unequal_decay, "flow.weight_decay", "weight decay with unequal rates or spheres",
        !run.flow.common_decay());
FEATURE(spherical, "flow.spherical", "`flow.spherical`", run.flow.spherical);
FEATURE(temperature, "flow.temperature", "a temperature", run.flow.temperature > 0);
FEATURE(annealing, "flow.temperature", "a temperature that depends on t",
        !run.keys.flow.temperature_schedule.empty());
FEATURE(schedule, "solver.schedule", "a schedule",
        !run.keys.solver.schedule.empty() && run.keys.has_fixed_step());
FEATURE(path_penalty, "flow.path_penalty", "a path penalty", run.flow.path_penalty > 0);

FEATURE(adaptive, "solver.method", "an adaptive method", !run.keys.has_fixed_step());
FEATURE(batches, "solver.method", "`sgd` and `adam`", run.method.takes_batches);
FEATURE(momentum, "solver.momentum", "momentum", run.keys.solver.momentum > 0);
FEATURE(moments, "solver.method", "`adam`", run.method.has_moments);
FEATURE(exact_paths, "solver.method", "`characteristics`", run.method.lands_on_kinks);
FEATURE(closed_form, "solver.method", "`exponential`", run.method.is_closed_form);
FEATURE(smooth_only, "solver.method", "`implicit`", run.method.needs_smooth_field);
FEATURE(density, "solver.method", "`spectral`", run.method.solves_density);
FEATURE(observables, "", "observables", !run.keys.own.observables.empty());
FEATURE(density_limit, "solver.method", "`limit` with `spectral`",
        run.method.solves_density&& run.keys.limit.is_sought);
FEATURE(zigzags, "solver.method", "a method that steps over kinks",
        run.has_kinks() && run.model().own_solvers && !run.method.is_automatic &&
            !run.method.is_closed_form && !run.method.lands_on_kinks);
FEATURE(fresh_batches, "solver.sampling", "fresh batches",
        run.method.takes_batches&& run.keys.solver.sampling == "fresh");
FEATURE(reused_rows, "solver.sampling", "batches of the same rows",
        run.method.takes_batches && !run.keys.solver.sampling.empty() && !fresh_batches.holds(run));
FEATURE(rest, "solver.until", "a run to rest",
        run.keys.until_stationary() && !has_lazy_closed_form(run.keys) && !seeks_gibbs_state(run.keys));
FEATURE(gibbs, "", "the Gibbs state", seeks_gibbs_state(run.keys));
FEATURE(linearised, "output.linearised", "`output.linearised`",
        run.keys.output.linearised&& find_option("output.linearised").applies(run.keys));
FEATURE(sharpness, "output.sharpness", "`output.sharpness`", run.keys.output.sharpness);
FEATURE(no_symmetry, "limit.symmetry", "`limit.symmetry = false`", !run.keys.limit.symmetry);
FEATURE(deep, "network.kind", "a perceptron or a ResNet", run.model().layers && !run.model().own_solvers);
FEATURE(unlanded_kinks, "flow.activation", "the kinks of a perceptron or a ResNet",
        deep.holds(run) && run.flow.activation.has_kink());
FEATURE(row_batches, "solver.method", "batches",
        run.method.takes_batches &&
            (!run.method.has_moments || run.keys.solver.batch || !run.keys.solver.sampling.empty()));
FEATURE(particle_method, "solver.method", "a method that needs two layers",
        !run.method.is_automatic && !run.method.is_general);
FEATURE(several_targets, "data.target", "several targets", !run.keys.data.further_targets.empty());
FEATURE(classes, "flow.loss", "classes", run.loss().classifies || !run.keys.data.classes.empty());
FEATURE(gpu, "solver.device", "a GPU", cuda::asks_for_gpu(run.keys));
FEATURE(limit, "", "limit", run.keys.limit.is_sought);
FEATURE(adam_limit, "solver.method", "`limit` with `adam`", limit.holds(run) && moments.holds(run));
FEATURE(lazy_limit, "network.parameterisation", "`limit` of \"ntk\"", seeks_lazy_limit(run.keys));
FEATURE(lazy_closed_form, "", "the closed form of \"ntk\"", has_lazy_closed_form(run.keys));
FEATURE(hidden_decay, "flow.weight_decay", "weight decay between hidden layers of \"maximal-update\"",
        run.flow.weight_decay > 0 && is_parameterised(run.keys, "maximal-update") &&
            run.keys.network.hidden.size() > 1);
FEATURE(averaged_layers, "network.parameterisation", "\"mean-field\" with several hidden layers",
        is_parameterised(run.keys, "mean-field") && run.keys.network.hidden.size() > 1);
FEATURE(standard, "network.parameterisation", "the standard parameterisation",
        is_parameterised(run.keys, "standard"));
FEATURE(weight_file, "network.file", "`network.file`", deep.holds(run) && !run.keys.network.file.empty());
FEATURE(regression, "", "kernel regression", run.command != Command::none && run.command < Command::bounds);
FEATURE(compare, "", "compare", run.command == Command::compare);
FEATURE(anneal_population, "", "anneal on the population",
        run.command == Command::anneal && population.holds(run));
FEATURE(decompose, "", "decompose", run.command == Command::decompose);
FEATURE(bounds, "", "bounds", run.command == Command::bounds);
FEATURE(optimum, "", "optimum", run.command == Command::optimum);

#undef FEATURE

struct Conflict {
  const Feature& subject;
  std::vector<const Feature*> obstacles;
  std::string_view reason;
};

// What needs each capability of a model.
struct Need {
  bool Capabilities::*capability;
  std::vector<const Feature*> features;
};

const std::vector<Need>& needs() {
  static const std::vector<Need> table{
      {&Capabilities::data, {&data_file, &row_batches}},
      {&Capabilities::layers, {&frozen_layer, &inner_rate, &outer_rate}},
      {&Capabilities::gpu, {&gpu}},
      {&Capabilities::population, {&population}},
      {&Capabilities::particle_starts, {&particle_file, &drawn_start, &conventional, &paired, &output_scale}},
      {&Capabilities::particle_flows, {&blob, &spherical, &path_penalty}},
      {&Capabilities::own_solvers, {&particle_method, &optimum, &gibbs}},
  };
  return table;
}

// Where a method does not apply. "auto" solves each of these problems.
const std::vector<Conflict>& bounds_of_methods() {
  static const std::vector<Conflict> table{
      {density_limit,
       {&not_relu, &own_start, &unbalanced, &drawn_start, &frozen_layer, &unequal_rates, &bias, &spherical,
        &rest, &observables},
       "it solves only the plain flow of balanced particles, to a set time; use \"auto\""},
      {density, {&sample}, "it needs the smooth field of data.samples = inf; use \"auto\""},
      {adaptive, {&temperature}, "noise needs the fixed steps of euler or sgd"},
      {adaptive, {&path_penalty}, "the penalty's kinks need the fixed steps of euler, sgd or adam"},
      {exact_paths,
       {&population},
       "it needs a finite sample, since the population has no kinks; use \"auto\""},
      {exact_paths, {&inhomogeneous}, "its paths need a σ that is linear on either side of 0; use \"auto\""},
      {exact_paths,
       {&spherical, &unequal_decay},
       "on spheres, or with unequal layer rates, the paths have no closed form; use \"auto\""},
      {exact_paths, {&kinked_loss}, "it lands only on the kinks of σ; use \"auto\""},
      {closed_form, {&trained_inner}, "the flow is linear only with flow.train = \"outer\""},
      {closed_form, {&not_quadratic}, "the flow is linear only with flow.loss = \"squared\""},
      {smooth_only,
       {&kinks, &kinked_loss},
       "it needs a smooth field, and a finite sample has kinks; use \"auto\""},
      {moments, {&temperature}, "thermal noise is defined only for plain gradient steps; use euler or sgd"},
      {rest,
       {&zigzags},
       "it chatters on the kinks of a finite sample and never comes to rest; use \"characteristics\""},
  };
  return table;
}

constexpr std::string_view no_landing = "no solver lands on these kinks; give it a time";

const std::vector<Conflict>& conflicts() {
  static const std::vector<Conflict> table{
      {gpu, {&lazy_closed_form}, "it is computed only on the CPU"},
      {several_targets, {&classes}, "a row of a classifier has one label, in one column"},
      {dimension_free,
       {&sample},
       "only the population can have infinitely many inputs; set data.samples = inf"},
      {dimension_free,
       {&no_symmetry, &drawn_start, &own_start, &temperature, &path_penalty, &batches, &density, &linearised,
        &sharpness},
       "that needs single neurons, and infinitely many inputs leave only orbits; give data.dim a number"},
      {dimension_free,
       {&radial_teacher, &random_on_cube},
       "the target must depend on a few of the inputs; set teacher.kind = \"axes\""},
      {population,
       {&unsolved_inputs, &variances, &standardized, &input_scale, &random_labels},
       "the population is N(0, I), or the Boolean cube at data.dim = inf, with a teacher or a formula; give "
       "data.samples a number, and for online training set solver.sampling = \"fresh\""},
      {formula_population, {&linearised}, "that needs a teacher's closed forms"},
      {population, {&not_quadratic}, "its closed forms need flow.loss = \"squared\""},
      {population, {&blob}, "blob depends on the length of x, and not on x·Θ alone"},
      {hermite, {&other_teacher}, "each of them sets the teacher's σ"},
      {hermite, {&teacher_bias}, "a Hermite ridge has no bias"},
      {drawn_start, {&standardized}, "the teacher's neurons cannot shift its target"},
      {limit,
       {&particle_file},
       "the file fixes the width, so the run has no infinite-width limit; remove it, and set "
       "particles.scale"},
      {limit, {&conventional}, "that scaling has no mean-field limit"},
      {limit,
       {&standard},
       "that parameterisation has no infinite-width limit, since its kernel grows with the width; use "
       "\"ntk\" or \"maximal-update\""},
      {limit, {&weight_file}, "the file fixes the width; remove it"},
      {adam_limit,
       {&lazy_limit, &hidden_decay},
       "what a step of Adam does then grows with the width, so there is no limit"},
      {adam_limit,
       {&averaged_layers},
       "the lower layers' first gradients vanish with the width, and Adam makes whole steps of what is left "
       "until the width is about 1/ε²; use \"maximal-update\""},
      {lazy_limit,
       {&not_quadratic, &own_start, &temperature},
       "f stays random at infinite width, and its mean is known only for the squared loss, from a Gaussian "
       "start and without noise"},
      {gibbs, {&population}, "it is solved for in the residuals of a finite sample"},
      {gibbs,
       {&frozen_layer, &spherical, &path_penalty, &batches, &momentum, &annealing},
       "it is solved for only if plain Langevin dynamics trains both layers; give the limit a time"},
      {gibbs, {&kinked_loss}, "Newton's method needs the loss's curvature; give the limit a time"},
      {gibbs, {&linearised, &sharpness}, "that needs the weights of a run"},
      {rest,
       {&temperature},
       "the particles never come to rest; give it a time, or for two layers use the limit command, which "
       "gives their Gibbs state"},
      {rest, {&path_penalty, &batches, &schedule}, "the particles never come to rest; give it a time"},
      {rest,
       {&no_minimum},
       "on separable rows the weights grow for ever; give it a time, or add flow.weight_decay"},
      {rest, {&unlanded_kinks, &kinked_loss}, no_landing},
      {reused_rows, {&population}, "the population has no rows to reuse"},
      {fresh_batches, {&data_file}, "only generated rows can be fresh"},
      {linearised,
       {&unequal_decay},
       "with unequal layer rates, or decay of θ alone, the linearised flow is not that of one kernel"},
      {regression,
       {&not_quadratic},
       "the regression in predict, compare, anneal and decompose fits the squared loss"},
      {compare, {&population}, "it needs training and test rows, and the population has none"},
      {anneal_population, {&frozen_outer}, "the learned kernel is then K_inner, which needs rows"},
      {decompose, {&frozen_outer, &temperature, &path_penalty}, "its bound needs θ to fit the loss alone"},
      {bounds,
       {&population, &inhomogeneous},
       "the bounds are for a finite sample, and for the Barron ball of a homogeneous σ"},
      {optimum, {&population, &inhomogeneous}, "its duality is that of a homogeneous σ, on a finite sample"},
      {optimum, {&other_loss}, "optimum needs the squared or the logistic loss, whose duals it knows"},
      {optimum,
       {&frozen_layer, &spherical, &temperature, &path_penalty},
       "training then minimises something other than the loss plus the Barron norm"},
  };
  return table;
}

std::string setting(const Config& config, const Feature& feature) {
  if (feature.key.empty()) return std::string(feature.words);
  const auto value = find_option(feature.key).value(config);
  return value ? fmt::format("{} = {}", feature.key, format_value(*value)) : std::string(feature.key);
}

std::string models_with(bool Capabilities::*capability) {
  std::vector<std::string_view> nouns;
  for (const ModelKind& kind : model_kinds()) {
    if (kind.has.*capability) nouns.push_back(kind.noun);
  }
  const std::string_view last = nouns.back();
  nouns.pop_back();
  return nouns.empty() ? std::string(last) : fmt::format("{} or {}", fmt::join(nouns, ", "), last);
}

std::string words_of(const std::vector<const Feature*>& features) {
  std::string words;
  for (const Feature* feature : features)
    words += fmt::format("{}{}", words.empty() ? "" : "; ", feature->words);
  return words;
}

std::string table_of(const std::vector<Conflict>& rows) {
  std::string text = "| This | Does not go with | Because |\n|---|---|---|\n";
  for (const auto& [subject, obstacles, reason] : rows)
    text += fmt::format("| {} | {} | {} |\n", subject.words, words_of(obstacles), reason);
  return text;
}

// The message begins with the place of a key that the user gave.
[[noreturn]] void refuse_pair(const Config& config, std::string_view key, std::string_view subject,
                              const Feature& obstacle, std::string_view reason) {
  refuse(config, config.origins.contains(std::string(obstacle.key)) ? obstacle.key : key,
         fmt::format("{} does not go with {}: {}", subject, setting(config, obstacle), reason));
}

void enforce(const Conflict& row, const Run& run) {
  if (!row.subject.holds(run)) return;
  for (const Feature* obstacle : row.obstacles) {
    if (obstacle->holds(run))
      refuse_pair(run.keys, row.subject.key, setting(run.keys, row.subject), *obstacle, row.reason);
  }
}

}  // namespace

bool starts_balanced(const Config& config) {
  const Config::Start& start = config.particles;
  if (has_own_start(config)) return false;
  return start.outer.empty() ? start.scaling == "mean-field" : start.outer == "balanced";
}

void refuse_conflicts(const Config& config, Command command) {
  const Run run{config, make_flow(config), method_named(config.solver.method), command};
  for (const auto& [capability, features] : needs()) {
    for (const Feature* feature : features) {
      if (run.model().*capability || !feature->holds(run)) continue;
      refuse_pair(config, "network.kind", kind_of(config).noun, *feature,
                  fmt::format("only {} has that", models_with(capability)));
    }
  }
  for (const Conflict& row : conflicts()) enforce(row, run);
  // Only "characteristics" comes to rest on kinks, so its bounds apply to any run to rest on them.
  for (const Conflict& row : bounds_of_methods()) {
    if (&row.subject == &exact_paths && run.has_kinks()) enforce({rest, row.obstacles, no_landing}, run);
  }
  for (const Conflict& row : bounds_of_methods()) enforce(row, run);
}

std::string conflict_table() {
  return table_of(conflicts());
}

std::string table_of_method_bounds() {
  return table_of(bounds_of_methods());
}

std::string capability_table() {
  std::string text = "| This | Needs |\n|---|---|\n";
  for (const auto& [capability, features] : needs())
    text += fmt::format("| {} | {} |\n", words_of(features), models_with(capability));
  return text;
}

}  // namespace rhoflow
