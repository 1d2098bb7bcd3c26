// What Python must know of a run's keys and data to check the arrays that it hands over.
#include "data/inputs.hpp"

#include <nanobind/eigen/dense.h>

#include "bindings.hpp"
#include "data/classes.hpp"
#include "data/encoding.hpp"
#include "store/stored_arrays.hpp"
#include "support/communicator.hpp"

namespace rhoflow::python {
namespace {

// The shift and scale of the inputs, and then of the targets, that a run of these keys would have.
std::vector<Vector> units_of(Control& control, Config config) {
  const CancelScope scope(&control.stop);
  hold_stored_arrays(config);
  const Encoding encoding = make_inputs(config, {}, Communicator::alone()).data.encoding;
  Vector shifts(encoding.outputs()), scales(encoding.outputs());
  for (Index k = 0; const Encoding::Target& target : all_targets(encoding)) {
    shifts[k] = target.shift;
    scales[k++] = target.scale;
  }
  return {encoding.shift, encoding.scale, shifts, scales};
}

}  // namespace

void bind_inputs(nb::module_& module) {
  module.def("is_given",
             [](const Config& config, const std::string& key) { return config.origins.contains(key); });
  module.def("has_classes", has_classes);
  module.def("units", units_of, WithoutGil());
}

}  // namespace rhoflow::python
