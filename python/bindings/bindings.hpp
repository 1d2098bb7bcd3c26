#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>

#include "rhoflow/run.hpp"
#include "rhoflow/run_file.hpp"
#include "support/parallel.hpp"
#include "table/held_array.hpp"
#include "text.hpp"

// rhoflow._core is private: rhoflow/_job.py calls it from a thread of its own, and _core.pyi lists it.
namespace rhoflow::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// What the thread that waits shares with the thread that works.
class Control {
 public:
  std::atomic<bool> stop = false;

  void report(const Progress& progress) {
    const std::lock_guard lock(mutex_);
    progress_ = progress;
  }

  std::optional<Progress> progress() {
    const std::lock_guard lock(mutex_);
    return progress_;
  }

 private:
  std::mutex mutex_;
  std::optional<Progress> progress_;
};

/// A file, with the user's code that it lacks.
struct WithCode {
  std::filesystem::path path;
  Own own;
};

/// A file's path, or an output in memory. Python holds no file open: closing one takes HDF5's lock.
using Where = std::variant<std::filesystem::path, OutputFile, WithCode>;

inline OutputFile open(const Where& where) {
  if (const auto* both = std::get_if<WithCode>(&where)) return OutputFile(both->path).with(both->own);
  const auto* path = std::get_if<std::filesystem::path>(&where);
  return path != nullptr ? OutputFile(*path) : std::get<OutputFile>(where);
}

/// Calls `work` on the output, without the GIL, until `control` stops it.
template <class Work>
auto on_file(Control& control, const Where& where, const Work& work) {
  const nb::gil_scoped_release released;
  const CancelScope scope(&control.stop);
  return work(open(where));
}

/// The same for a run, or for the measure of a limit.
template <class Work>
auto on_run(Control& control, const Where& where, const Work& work) {
  return on_file(control, where, [&](const OutputFile& file) { return work(RunFile::with_measure(file)); });
}

/// The status, its reason, and the output if it is in memory.
using Ending = std::tuple<std::string_view, std::string, std::optional<OutputFile>>;

struct SharedArray {
  std::shared_ptr<const HeldArray> held;
};

void bind_bounds(nb::module_& module);
void bind_config(nb::module_& module);
void bind_in_memory(nb::module_& module);
void bind_inputs(nb::module_& module);
void bind_instant(nb::module_& module);
void bind_optimum(nb::module_& module);
void bind_own(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_studies(nb::module_& module);
void bind_theory(nb::module_& module);

}  // namespace rhoflow::python
