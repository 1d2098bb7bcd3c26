#include "run/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "config/model_kind.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {
namespace {

std::map<std::string_view, Maker>& makers() {
  static std::map<std::string_view, Maker> table;
  return table;
}

}  // namespace

void register_model(std::string_view kind, const Maker& maker) {
  makers().emplace(kind, maker);
}

const Maker& maker_of(const Config& config) {
  const ModelKind& kind = kind_of(config);
  if (const auto found = makers().find(kind.name); found != makers().end()) return found->second;
  throw std::logic_error(
      fmt::format("{} is not registered; link the static library with -u rhoflow_has_models", kind.noun));
}

void name_kind(Config& config) {
  if (const ModelKind& kind = kind_of(config); !is_default(kind)) config.network.kind = kind.name;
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
  const Config keys = file.config();
  const ModelKind& kind = kind_of(keys);
  if (kind.has.own_code) return maker_of(keys).require_same(file);
  if (file.own().model) {
    throw InputError(fmt::format("{}: it was made with a different model: {}, which is built in",
                                 file.path().string(), kind.noun));
  }
}

}  // namespace rhoflow
