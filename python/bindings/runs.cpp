// run and resume. Each returns the status and its reason.
#include <nanobind/eigen/dense.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace rhoflow::python {
namespace {

namespace fs = std::filesystem;

/// Gets its own copies of the inner weights, outer weights and masses.
using Watcher = std::function<void(Progress, Matrix, Vector, Vector)>;

Monitor monitor_for(Control& control, const Notes& note, const std::optional<Watcher>& watcher) {
  Monitor monitor;
  monitor.note = note;
  monitor.stop = &control.stop;
  monitor.stepped = [&](const Progress& progress) { control.report(progress); };
  if (!watcher) return monitor;
  monitor.framed = [&](const Progress& progress, const Particles& particles) {
    (*watcher)(progress, particles.inner(), particles.outer(), particles.mass());
  };
  return monitor;
}

}  // namespace

void bind_runs(nb::module_& module) {
  module.def(
      "run",
      [](Control& control, const Config& config, const fs::path& output, Existing existing, const Notes& note,
         const std::optional<Watcher>& watcher) {
        const Summary summary = run(config, output, existing, monitor_for(control, note, watcher));
        return std::pair(name(summary.status), summary.reason);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def(
      "resume",
      [](Control& control, const fs::path& file, std::optional<double> until,
         std::optional<double> max_seconds, const Notes& note, const std::optional<Watcher>& watcher) {
        const Summary summary = resume(file, {until, max_seconds}, monitor_for(control, note, watcher));
        return std::pair(name(summary.status), summary.reason);
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none(), WithoutGil());
}

}  // namespace rhoflow::python
