#include "run/kept_observables.hpp"

#include <fmt/format.h>

#include "model/observables.hpp"
#include "model/own_code.hpp"
#include "store/observed_names.hpp"
#include "store/stored_weights.hpp"

namespace rhoflow {

void keep_observables(Config& config, const RunFile& earlier, const Model& model, const Notes& notes) {
  for (const std::string& name : observed_names(earlier)) {
    const std::string dataset = observed_group + name;
    std::vector<Index> shape = earlier.shape(dataset);
    if (shape.empty()) earlier.damaged(dataset);
    shape.erase(shape.begin());

    const auto [entry, is_absent] = config.own.observables.try_emplace(name, AbsentObservable{shape});
    if (is_absent) {
      if (notes) notes(fmt::format("the observable {} is not given, so it is NaN in the new frames", name));
      continue;
    }
    const std::vector<Index> frames = frames_with_weights(earlier, model.layout());
    for (const Index frame : {frames.front(), frames.back()}) {
      const Measurement fresh =
          measure(name, entry->second, model.cloud(read_weights(earlier, frame, model.layout())));
      if (fresh.shape == shape && agree(earlier.slab(dataset, frame), fresh.values)) continue;
      throw InputError(
          fmt::format("{}: its observable {} is not the one that is given; give that another name",
                      earlier.path().string(), name));
    }
  }
}

}  // namespace rhoflow
