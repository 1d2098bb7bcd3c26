// Every kind of model: what it has, and its own keys.
#include "config/model_kind.hpp"

#include <algorithm>

#include "config/loss_key.hpp"
#include "rhoflow/extend.hpp"

namespace rhoflow {
namespace {

std::string_view implied_kind(const Config& config) {
  if (config.own.model) return dynamic_cast<const Neuron*>(config.own.model.get()) ? "neuron" : "mean-field";
  const bool is_beyond_two_layers = !config.network.hidden.empty() || !config.network.file.empty() ||
                                    !config.data.further_targets.empty() || is_one_hot(config);
  return is_beyond_two_layers ? "perceptron" : "";
}

}  // namespace

const std::vector<ModelKind>& model_kinds() {
  static const std::vector<ModelKind> table{
      {.name = "two-layer",
       .noun = "the two-layer model",
       .has = {.data = true,
               .layers = true,
               .gpu = true,
               .population = true,
               .particle_starts = true,
               .particle_flows = true,
               .own_solvers = true},
       .own_keys = {"particles.scale", "particles.scaling", "particles.outer", "particles.outer_scale",
                    "particles.paired", "particles.output_scale", "flow.spherical", "flow.path_penalty",
                    "output.linearised", "network.flatten"}},
      {.name = "perceptron",
       .noun = "a perceptron",
       .has = {.data = true, .layers = true, .gpu = true},
       .own_keys = {"network.hidden", "network.parameterisation", "network.bias", "network.gain",
                    "network.richness", "network.file", "network.unbiased", "network.flatten"}},
      {.name = "resnet",
       .noun = "a resnet",
       .has = {.data = true, .layers = true, .gpu = true},
       .own_keys = {"network.blocks", "network.state_dim", "network.file", "particles.scale"}},
      {.name = "neuron", .noun = "a Neuron", .has = {.data = true, .own_code = true}, .own_keys = {}},
      {.name = "mean-field", .noun = "a MeanField", .has = {.own_code = true}, .own_keys = {}},
  };
  return table;
}

const ModelKind& kind_of(const Config& config) {
  const std::string_view name =
      config.network.kind.empty() || config.own.model ? implied_kind(config) : config.network.kind;
  const auto found = std::ranges::find(model_kinds(), name, &ModelKind::name);
  return found != model_kinds().end() ? *found : model_kinds().front();
}

bool is_one_hot(const Config& config) {
  const LossFunction& loss = loss_of(config);
  return loss.is_one_hot || (!loss.classifies && config.data.classes.size() > 2 && !config.data.file.empty());
}

}  // namespace rhoflow
