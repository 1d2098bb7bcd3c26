// Errors, and what every call shares.
#include <map>

#include "bindings.hpp"
#include "model/model.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"
#include "store/free_name.hpp"
#include "store/thread_safety.hpp"
#include "support/parallel.hpp"
#include "support/parameter.hpp"

namespace rhoflow::python {
namespace {

// Unlike nanobind's own translation, this takes a message with a path that is not UTF-8.
template <class Error>
void bind_error(nb::module_& module, const char* name, PyObject* base) {
  const nb::exception<Error> type(module, name, base);
  nb::register_exception_translator(
      [](const std::exception_ptr& error, void* python_type) {
        try {
          std::rethrow_exception(error);
        } catch (const Error& caught) {
          PyErr_SetObject(static_cast<PyObject*>(python_type), nb::steal(decoded(caught.what())).ptr());
        }
      },
      type.ptr());
}

std::string as_argument(const Parameter& parameter) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"replace", "force=True"}, {"resume", "resume=True"}, {"overrides", "keys"}, {"axes", "over"}};
  const std::string name(renamed.contains(parameter.name) ? renamed.at(parameter.name) : parameter.name);
  return parameter.value.empty() ? name : name + "=\"" + std::string(parameter.value) + "\"";
}

void bind_errors(nb::module_& module) {
  set_spelling(as_argument);
  bind_error<InputError>(module, "InputError", PyExc_ValueError);
  bind_error<StorageError>(module, "StorageError", PyExc_OSError);
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    try {
      std::rethrow_exception(error);
    } catch (const Cancelled&) {
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });
}

void bind_control(nb::module_& module) {
  nb::enum_<Existing>(module, "Existing")
      .value("refuse", Existing::refuse)
      .value("replace", Existing::replace)
      .value("resume", Existing::resume);
  nb::class_<Progress>(module, "Progress")
      .def_ro("time", &Progress::time)
      .def_ro("loss", &Progress::loss)
      .def_ro("steps", &Progress::steps)
      .def_ro("refinement", &Progress::pass)
      .def_ro("frames", &Progress::frames)
      .def_ro("planned_frames", &Progress::planned_frames);
  nb::class_<Control>(module, "Control")
      .def(nb::init<>())
      .def("stop", [](Control& control) { control.stop = true; })
      .def("progress", &Control::progress);
  module.def("set_threads", set_threads);
  module.def("store_is_thread_safe", store_is_thread_safe);
}

void bind_files(nb::module_& module) {
  module.def("default_output", [](const std::filesystem::path& stem, const std::string& ending) {
    return default_output(stem, ending);
  });
  struct HeldName {
    std::optional<FreeName> claim;
  };
  nb::class_<HeldName>(module, "FreeName")
      .def(nb::init<>())
      .def("take", [](HeldName& held, const std::filesystem::path& stem,
                      const std::string& ending) { return held.claim.emplace(stem, ending).path(); })
      .def("release", [](HeldName& held) { held.claim.reset(); });
  // h5py, on another thread, may hold HDF5's lock while it waits for the GIL.
  module.def(
      "holds_limit", [](const std::filesystem::path& path) { return OutputFile(path).has("/limit"); },
      WithoutGil());
  module.def(
      "accuracy_in_words",
      [](const Where& where) {
        const RunFile file(open(where));
        return std::vector{reliable_digits(file, "loss"), read_accuracy(file).describe(),
                           file.has("/network/kind") ? load_model(file)->outline() : ""};
      },
      WithoutGil());
  module.def(
      "check_run",
      [](const std::filesystem::path& path) {
        if (const RunFile file(path); !file.has("/network/kind")) static_cast<void>(file.particles(0));
      },
      WithoutGil());
}

}  // namespace
}  // namespace rhoflow::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind sets the signature
  using namespace rhoflow::python;
  module.attr("version") = RHOFLOW_VERSION;
  bind_errors(module);
  bind_bounds(module);
  bind_config(module);
  bind_control(module);
  bind_files(module);
  bind_in_memory(module);
  bind_inputs(module);
  bind_instant(module);
  bind_optimum(module);
  bind_own(module);
  bind_runs(module);
  bind_studies(module);
  bind_theory(module);
}
