// run and resume. Without an output, the run is in memory.
#include <nanobind/eigen/dense.h>

#include "bindings.hpp"
#include "rhoflow/in_memory.hpp"
#include "rhoflow/run.hpp"

namespace rhoflow::python {
namespace {

namespace fs = std::filesystem;

/// Each dataset's path, and the shape and the values of one frame of it.
using Arrays = std::vector<std::tuple<std::string, std::vector<Index>, Vector>>;
/// Gets its own copies of the weights and, for two layers, the masses.
using Watcher = std::function<void(Progress, Arrays, std::optional<Vector>)>;

Monitor monitor_for(Control& control, const Notes& note, const std::optional<Watcher>& watcher) {
  Monitor monitor;
  monitor.note = note;
  monitor.stop = &control.stop;
  monitor.stepped = [&](const Progress& progress) { control.report(progress); };
  if (!watcher) return monitor;
  monitor.framed = [&](const Progress& progress, const Particles& particles) {
    const Index count = particles.count(), dim = particles.dim();
    (*watcher)(progress,
               {{"/measure/inner", {count, dim}, VectorView(particles.inner().data(), count * dim)},
                {"/measure/outer", {count}, particles.outer()}},
               Vector(particles.mass()));
  };
  monitor.framed_arrays = [&](const Progress& progress, std::vector<StoredArray> stored) {
    Arrays arrays;
    for (StoredArray& array : stored)
      arrays.emplace_back(array.dataset, array.shape, std::move(array.values));
    (*watcher)(progress, std::move(arrays), std::nullopt);
  };
  return monitor;
}

Ending ending_of(const Summary& summary, const std::optional<OutputFile>& file = {}) {
  return {name(summary.status), summary.reason, file};
}

Ending ending_of(const RunInMemory& made) {
  return ending_of(made.summary, made.file);
}

}  // namespace

void bind_runs(nb::module_& module) {
  module.def(
      "run",
      [](Control& control, const Config& config, const std::optional<fs::path>& output, Existing existing,
         const Notes& note, const std::optional<Watcher>& watcher) {
        const Monitor monitor = monitor_for(control, note, watcher);
        return output ? ending_of(run(config, *output, existing, monitor))
                      : ending_of(run_in_memory(config, monitor));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def(
      "resume",
      [](Control& control, const Where& where, std::optional<double> until, std::optional<double> max_seconds,
         const std::optional<std::string>& device, const Own& own, const Notes& note,
         const std::optional<Watcher>& watcher) {
        const Monitor monitor = monitor_for(control, note, watcher);
        const auto* path = std::get_if<fs::path>(&where);
        return path != nullptr ? ending_of(resume(*path, {until, max_seconds, device, own}, monitor))
                               : ending_of(resume_in_memory(RunFile(open(where)),
                                                            {until, max_seconds, device, own}, monitor));
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(),
      nb::arg().none(), WithoutGil());
}

}  // namespace rhoflow::python
