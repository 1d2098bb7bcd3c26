// limit and sweep. Each tells of its progress in lines of text. Without an output, it works in memory.
#include <fmt/format.h>
#include <nanobind/eigen/dense.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

#include "bindings.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/in_memory.hpp"
#include "rhoflow/limit.hpp"
#include "rhoflow/predict.hpp"
#include "rhoflow/sweep.hpp"

namespace rhoflow::python {
namespace {

namespace fs = std::filesystem;

/// The key, its values, whether it is tied to the axis before it, and any arrays.
using Axis = std::tuple<std::string, std::vector<std::string>, bool, std::vector<SharedArray>>;
/// The status and its reason; and for a sweep in memory, its table and its members.
using SweepEnding =
    std::tuple<std::string_view, std::string, std::string, std::vector<std::optional<OutputFile>>>;

std::string place_of(const LimitLevel& level) {
  return level.width > 0 ? fmt::format("width {}", level.width) : "the closed form";
}

Ending seek_limit(Control& control, const Config& config, double accuracy,
                  const std::optional<fs::path>& output, Existing existing, const Notes& note,
                  const Notes& tell) {
  std::string so_far;
  LimitMonitor monitor;
  monitor.note = note;
  monitor.stop = &control.stop;
  monitor.planned = [&](const LimitLevel& level) { tell(place_of(level) + so_far); };
  monitor.measured = [&](const LimitLevel& level) {
    so_far = fmt::format("; error {:.2g} at {}", level.error, place_of(level));
    tell(so_far.substr(2));
  };
  if (!output) {
    const auto [summary, file] = limit_in_memory(config, accuracy, monitor);
    return {name(summary.status), summary.reason, file};
  }
  const LimitSummary summary = limit(config, accuracy, *output, existing, monitor);
  // A file that was to be replaced is still there, and must not pass for the result.
  if (summary.levels.empty())
    throw std::runtime_error(fmt::format("{}: {}", name(summary.status), summary.reason));
  return {name(summary.status), summary.reason, {}};
}

SweepEnding run_sweep(Control& control, const Config& config, const std::vector<Axis>& over,
                      const std::optional<fs::path>& folder, Existing existing,
                      std::optional<double> accuracy, const Notes& note, const Notes& tell) {
  std::vector<SweepAxis> axes;
  for (const auto& [key, values, is_tied, arrays] : over) {
    axes.push_back({key, values, is_tied});
    for (const SharedArray& array : arrays) axes.back().arrays.push_back(array.held);
  }
  SweepMonitor monitor;
  monitor.note = note;
  monitor.stop = &control.stop;
  monitor.ended = [&](const SweepMember& /*member*/, Index ended, Index members) {
    tell(fmt::format("{} of {} {}", ended, members, accuracy ? "limits" : "runs"));
  };
  const SweepSummary summary = folder ? sweep(config, axes, *folder, existing, monitor, accuracy)
                                      : sweep_in_memory(config, axes, monitor, accuracy);
  if (summary.table_is_kept) {
    // The table holds another sweep's numbers, which must not be returned as this one's.
    const SweepMember& refused = *std::ranges::find(summary.members, Status::failed, &SweepMember::status);
    throw InputError(
        fmt::format("{} ({} is still that of the earlier sweep)", refused.reason, summary.table.string()));
  }
  const auto short_of_end = std::ranges::find_if_not(summary.members, is_complete, &SweepMember::status);
  const std::string reason = short_of_end == summary.members.end()
                                 ? ""
                                 : fmt::format("{}: {}", short_of_end->file.string(), short_of_end->reason);
  std::vector<std::optional<OutputFile>> runs;
  runs.reserve(summary.members.size());
  for (const SweepMember& member : summary.members)
    runs.push_back(member.is_limit ? member.limit : std::optional<OutputFile>(member.run));
  return {name(summary.status), reason, summary.table_text, runs};
}

}  // namespace

void bind_studies(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("limit", seek_limit, any, any, any, any, any, any, any, WithoutGil());
  module.def("sweep", run_sweep, any, any, any, any, any, any, any, any, WithoutGil());
  module.def(
      "predict_limit",
      [](Control& control, const Where& where, const Matrix& inputs, std::optional<double> time) {
        return on_file(control, where, [&](const OutputFile& file) {
          LimitPrediction found = predict_limit(file, inputs, time);
          return std::pair(std::move(found.values), std::move(found.errors));
        });
      },
      any, any, any, any);
  module.def("read_inputs", [](Control& control, const Where& where, const fs::path& table,
                               const std::vector<std::string>& overrides) {
    std::vector<std::string> notes;
    Matrix rows = on_file(control, where, [&](const OutputFile& file) {
      return read_new_inputs(file, table, overrides, [&](const std::string& note) { notes.push_back(note); });
    });
    return std::pair(std::move(rows), std::move(notes));
  });
  module.def(
      "limit_kernel",
      [](Control& control, const Where& where, const std::string& name, std::optional<double> time,
         const std::optional<Matrix>& points, const std::optional<Matrix>& other) {
        return on_file(control, where, [&](const OutputFile& file) {
          LimitKernel found = limit_kernel(file, name, {time, points, other});
          return std::pair(std::move(found.values), std::move(found.errors));
        });
      },
      any, any, any, any, any, any);
}

}  // namespace rhoflow::python
