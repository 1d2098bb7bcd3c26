#include "rhoflow/optimum.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace rhoflow::python {

void bind_optimum(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def(
      "optimum",
      [](Control& control, const Config& config, double gap,
         const std::optional<std::filesystem::path>& output, bool replace, const Notes& note,
         const Notes& tell) {
        std::string forecast;
        const Optimum best = optimum(
            config, {gap, output, replace, note, [&](const std::string& line) { forecast = "; " + line; },
                     [&](const std::string& line) { tell(line + forecast); }, &control.stop});
        return std::pair(Ending(name(best.status), best.reason,
                                output ? std::nullopt : std::optional<OutputFile>(best.run)),
                         std::tuple(best.quantity, best.lower, best.upper, best.gap(), best.estimate));
      },
      any, any, any, any, any, any, any, WithoutGil());
}

}  // namespace rhoflow::python
