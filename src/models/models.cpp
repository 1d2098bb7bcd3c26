// Every model: how it is made from keys and from a file, and how its limit is.
#include <algorithm>

#include <map>
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "data/classes.hpp"
#include "data/inputs.hpp"
#include "models/deep/model.hpp"
#include "models/own/model.hpp"
#include "models/perceptron/limit/limit.hpp"
#include "models/perceptron/perceptron.hpp"
#include "models/resnet/limit.hpp"
#include "models/resnet/resnet.hpp"
#include "models/two_layer/limit/approach.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {
namespace {

// A limit never runs the start of its keys, so that may as well be small.
constexpr Index unused_width = 4;

// How a kind of config/model_kind.cpp is made. Those that take a Config fill in the keys whose defaults
// depend on the inputs.
struct Maker {
  std::unique_ptr<Model> (*make)(Config&, Inputs, const Communicator&);
  std::unique_ptr<Model> (*load)(const RunFile&, const Communicator&);
  std::unique_ptr<Approach> (*approach)(Config&, Data);
};

template <deep::Architecture kArchitecture>
Maker deep_maker(decltype(Maker::approach) approach) {
  return {[](Config& config, Inputs inputs, const Communicator& ranks) {
            return deep::make_model(kArchitecture, config, std::move(inputs.data), ranks);
          },
          [](const RunFile& file, const Communicator& ranks) {
            return deep::load_model(kArchitecture, file, ranks);
          },
          approach};
}

const Maker& maker_of(const Config& config) {
  static const Maker of_caller{
      [](Config& keys, Inputs inputs, const Communicator& /*alone*/) {
        return own::make_model(keys, std::move(inputs.data));
      },
      [](const RunFile& file, const Communicator& /*alone*/) { return own::load_model(file); },
      own::make_family};
  static const std::map<std::string_view, Maker> table{
      {"two-layer",
       {make_two_layer,
        [](const RunFile& file, const Communicator& /*those of the file*/) { return load_two_layer(file); },
        approach_two_layer}},
      {"perceptron", deep_maker<deep::make_perceptron>(deep::approach_perceptron)},
      {"resnet", deep_maker<deep::make_resnet>(deep::approach_resnet)},
      {"neuron", of_caller},
      {"mean-field", of_caller}};
  return table.at(kind_of(config).name);
}

void name_kind(Config& config) {
  if (const ModelKind& kind = kind_of(config); !is_default(kind)) config.network.kind = kind.name;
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
    config.network.kind = "perceptron";
    check(config);
    for (const std::string& note : idle_keys(config)) {
      if (notes && std::ranges::count(said, note) == 0) notes(note);
    }
  }
  return inputs;
}

}  // namespace

std::unique_ptr<Model> make_model(Config& config, const Notes& notes, const Communicator& ranks) {
  Inputs inputs = inputs_and_kind(config, notes, ranks);
  name_kind(config);
  return maker_of(config).make(config, std::move(inputs), ranks);
}

std::unique_ptr<Model> load_model(const RunFile& file, const Communicator& ranks) {
  const Config keys = file.config();
  if (file.own().model && !kind_of(keys).has.own_code) require_same_model(file);
  return maker_of(keys).load(file, ranks);
}

void require_same_model(const OutputFile& file) {
  const ModelKind& kind = kind_of(file.config());
  if (kind.has.own_code) return own::require_same(file);
  if (file.own().model) {
    throw InputError(fmt::format("{}: it was made with a different model: {}, which is built in",
                                 file.path().string(), kind.noun));
  }
}

std::unique_ptr<Approach> make_approach(Config& config, const Notes& notes) {
  config.particles.count = unused_width;
  limit_default_points(config);
  return make_approach(config, inputs_and_kind(config, notes, Communicator::alone()).data);
}

std::unique_ptr<Approach> make_approach(Config& config, Data data) {
  config.particles.count = unused_width;
  name_kind(config);
  return maker_of(config).approach(config, std::move(data));
}

}  // namespace rhoflow
