// The built-in models join the registry here.
#include <algorithm>

#include "config/option.hpp"
#include "models/deep/model.hpp"
#include "models/own/model.hpp"
#include "models/perceptron/limit/limit.hpp"
#include "models/perceptron/perceptron.hpp"
#include "models/resnet/limit.hpp"
#include "models/resnet/resnet.hpp"
#include "models/two_layer/limit/method.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/model.hpp"
#include "run/registry.hpp"

namespace rhoflow {
namespace {

template <deep::Architecture kArchitecture>
Maker deep_maker(decltype(Maker::limit_method) method) {
  return {[](Config& config, Inputs inputs, const Communicator& ranks) {
            return deep::make_model(kArchitecture, config, std::move(inputs.data), ranks);
          },
          [](const RunFile& file, const Communicator& ranks) {
            return deep::load_model(kArchitecture, file, ranks);
          },
          method};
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

bool register_models() {
  register_model("two-layer",
                 {.make = make_two_layer,
                  .load = [](const RunFile& file,
                             const Communicator& /*those of the file*/) { return load_two_layer(file); },
                  .limit_method = two_layer_limit_method,
                  .prepare_limit = limit_default_points});
  register_model("perceptron", deep_maker<deep::make_perceptron>(deep::perceptron_limit_method));
  register_model("resnet", deep_maker<deep::make_resnet>(deep::resnet_limit_method));
  const Maker of_caller{
      .make = [](Config& keys, Inputs inputs,
                 const Communicator& /*alone*/) { return own::make_model(keys, std::move(inputs.data)); },
      .load = [](const RunFile& file, const Communicator& /*alone*/) { return own::load_model(file); },
      .limit_method = own::make_family,
      .require_same = own::require_same};
  register_model("neuron", of_caller);
  register_model("mean-field", of_caller);
  return true;
}

}  // namespace

// Nothing refers to this file, so a linker would leave it out of a static link. CMakeLists.txt asks for this
// symbol by name.
extern "C" const bool rhoflow_has_models = register_models();

}  // namespace rhoflow
