// Every model: how it is made from keys and from a file, and how its limit is.
#include <algorithm>

#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "data/classes.hpp"
#include "models/deep/model.hpp"
#include "models/perceptron/limit/limit.hpp"
#include "models/perceptron/perceptron.hpp"
#include "models/resnet/limit.hpp"
#include "models/resnet/resnet.hpp"
#include "models/two_layer/limit/approach.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/measure/inputs.hpp"
#include "models/two_layer/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {
namespace {

constexpr std::string_view for_several_outputs = "perceptron";
// A limit never runs the start of its keys, so that may as well be small.
constexpr Index unused_width = 4;

template <deep::Architecture kArchitecture>
ModelKind deep_kind(std::string_view name, decltype(ModelKind::approach) approach,
                    const std::vector<std::string_view>& own_keys) {
  return {.name = name,
          .make =
              [](Config& config, Inputs inputs, const Communicator& ranks) {
                config.network.kind = kind_of(config).name;
                return deep::make_model(kArchitecture, config, std::move(inputs.data), ranks);
              },
          .load = [](const RunFile& file,
                     const Communicator& ranks) { return deep::load_model(kArchitecture, file, ranks); },
          .approach = approach,
          .own_keys = own_keys,
          .is_deep = true};
}

// Only the points of a limit of orbits grow with the dimension, so in very many there are fewer of them.
void limit_default_points(Config& config) {
  constexpr Index most_numbers = 2'560'000, fewest_points = 8;
  const Index dim = config.data.dim.value_or(1);
  if (!may_use_orbits(config) || !config.limit.symmetry || dim == infinite_dimension ||
      is_given(config, "output.kernel_points")) {
    return;
  }
  config.output.kernel_points = std::clamp(most_numbers / dim, fewest_points, config.output.kernel_points);
}

Inputs inputs_and_kind(Config& config, const Notes& notes, const Communicator& ranks) {
  Inputs inputs = make_inputs(config, notes, ranks);
  // Only now is it known whether a file of targets has several.
  if (inputs.data.encoding.outputs() > 1 && config.network.kind.empty()) {
    const std::vector<std::string> said = idle_keys(config);
    config.network.kind = for_several_outputs;
    check(config);
    for (const std::string& note : idle_keys(config)) {
      if (notes && std::ranges::count(said, note) == 0) notes(note);
    }
  }
  return inputs;
}

}  // namespace

const std::vector<ModelKind>& model_kinds() {
  static const std::vector<ModelKind> table{
      {.name = "two-layer",
       .make = make_two_layer,
       .load = [](const RunFile& file,
                  const Communicator& /*those of the file*/) { return load_two_layer(file); },
       .approach = approach_two_layer,
       .own_keys = {"particles.init", "particles.scale", "particles.scaling", "particles.outer",
                    "particles.outer_scale", "particles.paired", "particles.output_scale", "flow.train",
                    "flow.inner_rate", "flow.outer_rate", "flow.spherical", "flow.temperature",
                    "flow.path_penalty", "output.linearised", "network.flatten"}},
      deep_kind<deep::make_perceptron>(
          "perceptron", deep::approach_perceptron,
          {"network.hidden", "network.parameterisation", "network.bias", "network.gain", "network.richness",
           "network.file", "network.unbiased", "network.flatten"}),
      deep_kind<deep::make_resnet>(
          "resnet", deep::approach_resnet,
          {"network.blocks", "network.state_dim", "network.file", "particles.scale"}),
  };
  return table;
}

const ModelKind& kind_of(const Config& config) {
  const bool is_beyond_two_layers = !config.network.hidden.empty() || !config.network.file.empty() ||
                                    !config.data.further_targets.empty() || is_one_hot(config);
  std::string_view name = config.network.kind;
  if (name.empty() && is_beyond_two_layers) name = for_several_outputs;
  const auto found = std::ranges::find(model_kinds(), name, &ModelKind::name);
  return found != model_kinds().end() ? *found : model_kinds().front();
}

std::unique_ptr<Model> make_model(Config& config, const Notes& notes, const Communicator& ranks) {
  Inputs inputs = inputs_and_kind(config, notes, ranks);
  return kind_of(config).make(config, std::move(inputs), ranks);
}

std::unique_ptr<Model> load_model(const RunFile& file, const Communicator& ranks) {
  return kind_of(file.config()).load(file, ranks);
}

std::unique_ptr<Approach> make_approach(Config& config, const Notes& notes) {
  config.particles.count = unused_width;
  limit_default_points(config);
  return make_approach(config, inputs_and_kind(config, notes, Communicator::alone()).data);
}

std::unique_ptr<Approach> make_approach(Config& config, Data data) {
  config.particles.count = unused_width;
  const ModelKind& kind = kind_of(config);
  if (kind.is_deep) config.network.kind = kind.name;
  return kind.approach(config, std::move(data));
}

}  // namespace rhoflow
