// The one place that says when each check applies.
#include "theory/verify/hypotheses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "measure/size.hpp"

namespace rhoflow {
namespace {

// Each returns why it does not hold, or "".
using Hypothesis = std::string (*)(const Circumstances&);

std::string both_layers(const Circumstances& run) {
  if (run.flow.trains_both()) return "";
  return fmt::format("the {} layer is frozen", run.flow.trains_inner ? "outer" : "inner");
}

std::string outer_layer(const Circumstances& run) {
  return run.flow.trains_outer ? "" : "the outer layer is frozen";
}

std::string exact_flow(const Circumstances& run) {
  return run.has_fixed_step ? run.method + " takes fixed steps, so nothing bounds its error" : "";
}

std::string some_balanced(const Circumstances& run) {
  return run.balanced > 0 ? "" : "no particle starts balanced";
}

std::string all_balanced(const Circumstances& run) {
  return run.unbalanced == 0 ? "" : "the start is not balanced";
}

std::string no_decay(const Circumstances& run) {
  return run.flow.weight_decay == 0 ? "" : "the run has weight decay";
}

std::string some_decay(const Circumstances& run) {
  return run.flow.weight_decay > 0 ? "" : "the run has no weight decay";
}

// A run that claims to be at rest is held to the consequences, whether it is or not.
std::string at_rest(const Circumstances& run) {
  if (run.claims_rest || run.is_at_rest) return "";
  if (!run.is_sampled || run.lands_on_kinks) return "the last frame is not stationary";
  return fmt::format("the last frame is not known to be stationary: {} does not land on kinks", run.method);
}

}  // namespace

bool is_balanced(const Particles& particles, Index j) {
  return particles.outer()[j] != 0 && excess(inner_norm(particles, j), particles.outer()[j]) == 0;
}

Circumstances circumstances_of(const RunFile& file, const Problem& problem) {
  const Config config = file.config();
  Circumstances run{.flow = problem.flow,
                    .scales = problem.scales(),
                    .method = file.text("/solver/method"),
                    .tolerance = config.solver.tolerance,
                    .stationary_tolerance = config.solver.stationary_tolerance,
                    .is_sampled = problem.train.has_value()};
  run.has_fixed_step = run.method == "euler";
  run.keeps_balance = run.lands_on_kinks = run.method == "characteristics";
  // A run in progress may have ended since its frames were counted.
  run.claims_rest = file.status() == Status::stationary && file.shape("/time")[0] == file.frames();
  for (Index j = 0; j < problem.start.count(); ++j) {
    if (is_living(problem.start, j)) ++(is_balanced(problem.start, j) ? run.balanced : run.unbalanced);
  }
  return run;
}

std::string unmet_hypothesis(std::string_view check, const Circumstances& run) {
  static const std::map<std::string_view, std::vector<Hypothesis>> hypotheses{
      {"balance", {both_layers, exact_flow}},
      {"signs", {both_layers, some_balanced, exact_flow}},
      {"descent", {exact_flow}},
      {"dissipation", {no_decay}},
      {"order", {both_layers, all_balanced, exact_flow}},
      {"stationary", {at_rest}},
      {"projection", {no_decay, outer_layer, at_rest}},
      {"residual", {no_decay, at_rest}},
      {"ridge", {some_decay, at_rest}},
      {"stored", {}}};
  for (const Hypothesis hypothesis : hypotheses.at(check)) {
    if (std::string why = hypothesis(run); !why.empty()) return why;
  }
  return "";
}

}  // namespace rhoflow
