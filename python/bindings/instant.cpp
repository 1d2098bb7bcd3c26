// A run at one time: its weights, its kernels, its field and its layers.
#include "rhoflow/instant.hpp"

#include <nanobind/eigen/dense.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "data/particle_file.hpp"
#include "models/perceptron/affine_layers.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/kernel.hpp"
#include "rhoflow/problem.hpp"
#include "run/any_time.hpp"

namespace rhoflow::python {
namespace {

using Weights = std::pair<Matrix, Vector>;

Weights weights_of(const Particles& particles) {
  return {particles.inner(), particles.outer()};
}

// Python holds a lock, since an Instant serves one caller at a time.
template <class Result, class... Arguments>
auto stoppable(Result (Instant::*method)(Arguments...)) {
  return [method](Control& control, Instant& instant, Arguments... arguments) {
    const CancelScope scope(&control.stop);
    return (instant.*method)(arguments...);
  };
}

// Returns `make(model, weights)` at that time, and a warning if the run is not reliable there.
template <class Make>
auto at_time(Control& control, const Where& where, double time, const Make& make) {
  return on_run(control, where, [&](const RunFile& file) {
    const auto model = load_model(file);
    const TimedWeights found = weights_at(file, *model, time);
    return std::pair(make(file, *model, found.weights), read_accuracy(file).doubt_at(found.time));
  });
}

auto blocks_at(Control& control, const Where& where, double time) {
  return at_time(control, where, time, [](const RunFile&, const Model& model, const Vector& weights) {
    std::vector<std::pair<std::string, Vector>> blocks;
    Index offset = 0;
    for (const Block& block : model.layout().blocks) {
      blocks.emplace_back(block.dataset, weights.segment(offset, block.size()));
      offset += block.size();
    }
    return blocks;
  });
}

auto layers_at(Control& control, const Where& where, double time) {
  return at_time(control, where, time, [](const RunFile& file, const Model& model, const Vector& weights) {
    std::vector<Weights> layers;
    for (deep::AffineLayer& layer : deep::affine_layers(file, model.data().encoding, weights))
      layers.emplace_back(std::move(layer.weights), std::move(layer.bias));
    return layers;
  });
}

auto knots_in(Control& control, const Where& where, Index frame) {
  return on_run(control, where, [&](const RunFile& file) {
    const Problem problem = file.problem();
    auto knots = knots_of(file.particles(frame), problem.encoding, problem.flow.activation);
    return knots ? std::optional(std::tuple(std::move(knots->normals), std::move(knots->biases),
                                            std::move(knots->bends)))
                 : std::nullopt;
  });
}

}  // namespace

void bind_instant(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Instant>(module, "Instant")
      .def_prop_ro("time", &Instant::time)
      .def_prop_ro("doubt", &Instant::doubt)
      .def("weights", [](const Instant& instant) { return weights_of(instant.particles()); })
      .def("layers", [](const Instant& instant) {
        const Layers layers = instant.layers();
        return std::tuple(layers.hidden, layers.hidden_bias, layers.output, layers.output_bias);
      });
  module.def("instant", [](Control& control, const Where& where, double time) {
    return on_run(control, where, [&](const RunFile& file) { return Instant(file, time); });
  });
  module.def("weights", blocks_at);
  module.def("affine_layers", layers_at);
  module.def("knots", knots_in);
  module.def("target_potential", stoppable(&Instant::target_potential), WithoutGil());
  module.def("interaction", stoppable(&Instant::interaction), WithoutGil());
  module.def("potential", stoppable(&Instant::potential), WithoutGil());
  module.def(
      "velocity",
      [](Control& control, Instant& instant, const std::optional<Matrix>& inner,
         const std::optional<Vector>& outer) {
        const CancelScope scope(&control.stop);
        return weights_of(inner ? instant.velocity(*inner, outer) : instant.velocity());
      },
      any, any, any, any, WithoutGil());
  module.def(
      "kernel",
      [](Control& control, const Where& where, const std::string& name, double time,
         const std::optional<Matrix>& points, const std::optional<Matrix>& other) {
        KernelMatrix kernel = on_run(control, where, [&](const RunFile& file) {
          return kernel_matrix(file, name, {time, points, other});
        });
        return std::pair(std::move(kernel.values), std::move(kernel.notes));
      },
      any, any, any, any, any, any);
}

}  // namespace rhoflow::python
