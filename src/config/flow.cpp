// The `[flow]` keys as a Flow, and back.
#include "rhoflow/flow.hpp"

#include <algorithm>

#include "activation/activation.hpp"
#include "activation/of_run.hpp"
#include "loss/loss.hpp"

namespace rhoflow {

// A key that has no effect is left out of a run's file, so it must not reach the flow either.
Flow make_flow(const Config& config) {
  const Config::Dynamics& keys = config.flow;
  const bool trains_inner = keys.train != "outer", trains_outer = keys.train != "inner";
  return {.weight_decay = keys.weight_decay,
          .trains_inner = trains_inner,
          .trains_outer = trains_outer,
          .inner_rate = trains_inner ? keys.inner_rate : 1,
          .outer_rate = trains_outer ? keys.outer_rate : 1,
          .loss = loss_named(keys.loss),
          .activation = flow_activation(config),
          .temperature = keys.temperature,
          .path_penalty = keys.path_penalty,
          .spherical = keys.spherical && trains_inner};
}

void describe_flow(const Flow& flow, Config& config) {
  Config::Dynamics& keys = config.flow;
  keys.weight_decay = flow.weight_decay;
  keys.train = flow.trains_both() ? "both" : (flow.trains_inner ? "inner" : "outer");
  keys.inner_rate = flow.inner_rate;
  keys.outer_rate = flow.outer_rate;
  keys.loss = loss_function(flow.loss).name;
  keys.activation = name(flow.activation);
  if (function_of(flow.activation).has_width) keys.blob_width = flow.activation.blob_width;
  if (function_of(flow.activation).has_leak) keys.leak = flow.activation.leak;
  keys.temperature = flow.temperature;
  keys.path_penalty = flow.path_penalty;
  keys.spherical = flow.spherical;
}

double Flow::pace() const {
  if (trains_both()) return std::min(inner_rate, outer_rate);
  return trains_inner ? inner_rate : outer_rate;
}

std::optional<double> Flow::common_decay() const {
  if (weight_decay > 0 && trains_both() && (inner_rate != outer_rate || spherical)) return std::nullopt;
  return spherical ? 0 : pace() * weight_decay;
}

}  // namespace rhoflow
