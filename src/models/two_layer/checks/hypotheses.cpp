// The one place that says when each check applies.
#include "models/two_layer/checks/hypotheses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "config/method.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/analysis/diagnostics.hpp"
#include "models/two_layer/measure/size.hpp"
#include "store/methods.hpp"

namespace rhoflow {
namespace {

// Each returns why it does not hold, or "".
using Hypothesis = std::string (*)(const RunProperties&);

std::string both_layers(const RunProperties& run) {
  if (run.flow.trains_both()) return "";
  return fmt::format("the {} layer is frozen", run.flow.trains_inner ? "outer" : "inner");
}

std::string outer_layer(const RunProperties& run) {
  return run.flow.trains_outer ? "" : "the outer layer is frozen";
}

std::string balance_law(const RunProperties& run) {
  const char* obstacle = obstacle_to_balance(run.flow);
  return obstacle == nullptr ? "" : obstacle;
}

std::string equal_rates(const RunProperties& run) {
  return run.flow.inner_rate == run.flow.outer_rate ? "" : "the layers have different rates";
}

std::string quadratic_loss(const RunProperties& run) {
  return loss_function(run.flow.loss).is_quadratic ? "" : "the loss is not the square";
}

std::string strongly_convex(const RunProperties& run) {
  const LossFunction& loss = loss_function(run.flow.loss);
  if (loss.has_exponential_tail) return "the logistic loss is not strongly convex";
  return quadratic_loss(run);
}

std::string no_path_penalty(const RunProperties& run) {
  return run.flow.path_penalty == 0 ? "" : "the run has a path penalty";
}

// f = Σ μ θ σ′(x·Θ) x·Θ is what puts it in the range of K_inner.
std::string f_in_learned_range(const RunProperties& run) {
  if (!run.flow.trains_outer && run.flow.spherical)
    return "weight decay acts on no weight that is free to shrink";
  return run.flow.trains_outer || run.flow.activation.is_homogeneous() ? ""
                                                                       : "the activation is not homogeneous";
}

std::string can_rest(const RunProperties& run) {
  if (run.flow.temperature > 0) return "the run has a temperature";
  if (loss_function(run.flow.loss).falls_for_ever && run.flow.weight_decay == 0)
    return "without weight decay the logistic loss may have no minimum";
  return no_path_penalty(run);
}

std::string has_gibbs_state(const RunProperties& run) {
  if (run.flow.temperature == 0) return "the run has no temperature";
  if (run.flow.weight_decay == 0) return "without weight decay there is no Gibbs state";
  if (run.flow.spherical) return "Θ moves on spheres";
  return run.takes_plain_steps ? no_path_penalty(run)
                               : "batches, momentum or a schedule change the law of the noise";
}

std::string exact_flow(const RunProperties& run) {
  return run.has_fixed_step ? run.method + " takes fixed steps, so nothing bounds its error" : "";
}

std::string some_balanced(const RunProperties& run) {
  return run.balanced > 0 ? "" : "no particle starts balanced";
}

std::string all_balanced(const RunProperties& run) {
  return run.unbalanced == 0 ? "" : "the start is not balanced";
}

std::string no_decay(const RunProperties& run) {
  return run.flow.weight_decay == 0 ? "" : "the run has weight decay";
}

std::string some_decay(const RunProperties& run) {
  return run.flow.weight_decay > 0 ? "" : "the run has no weight decay";
}

// A run whose status is "stationary" is checked for the consequences of rest, even if it is not at rest.
std::string at_rest(const RunProperties& run) {
  if (std::string why = can_rest(run); !why.empty()) return why;
  if (run.claims_rest || run.is_at_rest) return "";
  if (!run.has_kinks || run.lands_on_kinks) return "the last frame is not stationary";
  return fmt::format("the last frame is not known to be stationary: {} does not land on kinks", run.method);
}

// A Gibbs state has κ f = K_outer r too, since the mean of θ is Φ/κ.
std::string at_rest_in_mean(const RunProperties& run) {
  return run.flow.temperature > 0 && run.claims_rest ? outer_layer(run) : at_rest(run);
}

Vector series(const RunFile& file, const std::string& dataset) {
  if (!file.has(dataset)) return Vector::Constant(file.frames(), std::nan(""));
  const Vector values = file.values(dataset);
  if (values.size() < file.frames()) file.damaged(dataset);
  return values.head(file.frames());
}

}  // namespace

bool is_balanced(const Flow& flow, const Particles& particles, Index j) {
  const RatedLengths lengths(flow, particles, j);
  return lengths.outer != 0 && excess(lengths.inner, lengths.outer) == 0;
}

RunProperties properties_of(const RunFile& file, const Problem& problem) {
  const Config config = file.config();
  RunProperties run{.flow = problem.flow,
                    .scales = problem.scales(),
                    .method = methods_of(file).last,
                    .tolerance = config.solver.tolerance,
                    .stationary_tolerance = config.solver.stationary_tolerance,
                    .has_kinks = !problem.is_population() && problem.flow.activation.has_kink()};
  run.times = file.times();
  run.steps = series(file, "/solver/steps");
  run.peaks = series(file, "/field/max_potential");
  run.has_fixed_step = config.has_fixed_step();
  const Method& method = method_named(run.method);
  run.keeps_balance = methods_of(file).keep_balance();
  run.takes_plain_steps = !method.takes_batches && config.solver.momentum == 0 &&
                          config.solver.schedule.empty() && config.flow.temperature_schedule.empty();
  run.lands_on_kinks = method.lands_on_kinks;
  // A frozen Θ meets no kink.
  run.has_kinks = run.has_kinks && !method.is_closed_form;
  // A run in progress may have ended since its frames were counted.
  run.claims_rest = file.status() == Status::stationary && file.shape("/time")[0] == file.frames();
  for (Index j = 0; j < problem.start.count(); ++j) {
    if (is_living(problem.start, j))
      ++(is_balanced(problem.flow, problem.start, j) ? run.balanced : run.unbalanced);
  }
  return run;
}

std::string unmet_hypothesis(std::string_view check, const RunProperties& run) {
  static const std::map<std::string_view, std::vector<Hypothesis>> hypotheses{
      {"accuracy", {}},
      {"balance", {both_layers, balance_law, exact_flow}},
      {"signs", {both_layers, balance_law, some_balanced, exact_flow}},
      {"descent", {exact_flow}},
      {"dissipation", {no_decay, no_path_penalty}},
      {"rate", {strongly_convex, no_decay, no_path_penalty}},
      {"order", {both_layers, balance_law, equal_rates, all_balanced, exact_flow}},
      {"stationary", {at_rest}},
      {"projection", {quadratic_loss, no_decay, outer_layer, at_rest}},
      {"residual", {no_decay, at_rest}},
      {"ridge", {some_decay, f_in_learned_range, at_rest_in_mean}},
      {"equipartition", {has_gibbs_state}},
      {"gibbs", {has_gibbs_state, outer_layer}},
      {"stored", {}}};
  for (const Hypothesis hypothesis : hypotheses.at(check)) {
    if (std::string why = hypothesis(run); !why.empty()) return why;
  }
  return "";
}

}  // namespace rhoflow
