// Run files, and the arrays that take the place of their input files.
#include <fmt/format.h>
#include <nanobind/eigen/dense.h>

#include "activation/known_tables.hpp"
#include "bindings.hpp"
#include "cli/examples.hpp"
#include "config/array_keys.hpp"
#include "config/override.hpp"

namespace rhoflow::python {
namespace {

// A key that follows from something else, and that the user may give only with the same value.
void imply(Config& config, const std::string& key, const std::string& value, const std::string& cause) {
  Config implied = config;
  apply_override(implied, key + "=" + value, cause);
  const Option& option = find_option(key);
  if (config.origins.contains(key) && option.value(config) != option.value(implied))
    refuse(config, key, fmt::format("{} must be {} for {}", key, value, cause));
  implied.origins = config.origins;
  config = std::move(implied);
}

}  // namespace

void bind_config(nb::module_& module) {
  nb::class_<SharedArray>(module, "Array")
      .def("__init__", [](SharedArray* place, Vector values, std::vector<Index> shape,
                          std::vector<std::string> names, bool is_bytes) {
        new (place) SharedArray{std::make_shared<const HeldArray>(
            HeldArray{std::move(values), std::move(shape), std::move(names), is_bytes})};
      });
  nb::class_<Config>(module, "Config")
      .def("hold", [](Config& config, const std::string& name,
                      const SharedArray& array) { config.data.arrays[name] = array.held; })
      .def("imply", imply);
  module.def("array_keys", [] {
    nb::dict keys;
    for (const ArrayKey& array : array_keys) keys[nb::cast(array.name)] = array.key;
    return keys;
  });
  module.def("name_function",
             [](std::string_view label, const Sampler& sampler) { return name_function(label, sampler); });
  module.def("load_config", load_config);
  module.def("make_config", [](const std::vector<std::string>& keys, const Own& own) {
    return parse_config("", keys, "config", ".", own);
  });
  module.def("examples", [] {
    nb::dict texts;
    for (const cli::Example& example : cli::examples) texts[nb::cast(example.name)] = example.text;
    return texts;
  });
}

}  // namespace rhoflow::python
