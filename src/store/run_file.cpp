#include "rhoflow/run_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "activation/of_run.hpp"
#include "config/model_kind.hpp"
#include "data/formula_target.hpp"
#include "rhoflow/errors.hpp"
#include "store/data_layout.hpp"
#include "support/communicator.hpp"
#include "support/limits.hpp"
#include "table/names.hpp"

namespace rhoflow {

RunFile::RunFile(const std::filesystem::path& path, const Communicator* ranks)
    : RunFile(OutputFile(path), ranks) {}

RunFile::RunFile(OutputFile output, const Communicator* ranks) : RunFile(std::move(output), ranks, false) {}

RunFile RunFile::with_measure(OutputFile output) {
  return {std::move(output), nullptr, true};
}

RunFile::RunFile(OutputFile output, const Communicator* ranks, bool takes_limits)
    : OutputFile(std::move(output)),
      times_(values("/time")),
      ranks_(ranks != nullptr ? ranks : &Communicator::alone()) {
  const bool is_limit = has("/limit");
  if (is_limit && !takes_limits)
    throw InputError(
        fmt::format("{}: it holds an infinite-width limit, and this needs a run", path().string()));
  if (is_limit && !has("/measure")) {
    throw InputError(fmt::format(
        "{}: this limit stores no measure. Those of two layers, of a Neuron and of a MeanField do, "
        "once `limit` or `limit --continue` has "
        "ended with particles, if output.max_gigabytes allows it",
        path().string()));
  }
  const auto is_unwritten = [&](double time) { return std::isnan(time) || (std::isinf(time) && !is_limit); };
  times_.conservativeResize(std::ranges::find_if(times_, is_unwritten) - times_.begin());
  if (times_.size() == 0 || !std::ranges::is_sorted(times_)) damaged("/time");
}

Data RunFile::data() const {
  return read_data(*this);
}

void require_function(const OutputFile& file, std::string_view what) {
  if (const ModelKind& kind = kind_of(file.config()); !kind.has.data) {
    throw InputError(
        fmt::format("{}: {} needs a function f, and {} has none", file.path().string(), what, kind.noun));
  }
}

Data read_data(const OutputFile& file) {
  const Config keys = file.config();
  if (!kind_of(keys).has.data) return {};
  const std::string points = file.has("/limit") ? "/limit/points" : "/kernels/points";
  const Index dim = file.matrix(points).cols();
  Data data;
  data.noise = keys.data.noise;
  data.teacher_activation = teacher_activation(keys);

  const auto rows_of = [&](const std::string& dataset) {
    Matrix rows = file.matrix(dataset);
    if (rows.cols() != dim || !rows.allFinite()) file.damaged(dataset);
    return rows;
  };
  const auto numbers = [&](const std::string& dataset, Index count) {
    Vector read = file.values(dataset);
    if (read.size() != count || count == 0 || !read.allFinite()) file.damaged(dataset);
    return read;
  };
  const std::vector<std::string> targets = file.texts("/data/target");
  const Index outputs = std::ssize(targets);
  const Vector shifts = numbers("/data/target_shift", outputs),
               scales = numbers("/data/target_scale", outputs);
  const auto sample = [&](const std::string& prefix) {
    Matrix inputs = rows_of(prefix + "inputs");
    const Index count = inputs.rows();
    return Sample{std::move(inputs), numbers(prefix + "targets", count * outputs),
                  numbers(prefix + "rows", count)};
  };
  if (!keys.is_population()) data.train = sample("/data/");
  if (file.has("/data/test_inputs")) data.test = sample("/data/test_");
  if ((keys.is_population() && keys.data.formula.empty()) || file.has("/teacher")) {
    const Matrix inner = rows_of("/teacher/inner");
    data.teacher.emplace(inner, numbers("/teacher/outer", inner.rows()),
                         numbers("/teacher/mass", inner.rows()));
  }
  if (data.teacher && file.has("/teacher/degree")) {
    for (const double degree : numbers("/teacher/degree", data.teacher->count())) {
      if (degree < 0 || degree > max_hermite_degree) file.damaged("/teacher/degree");
      data.hermite_degrees.push_back(std::llround(degree));
    }
  }
  data.points = rows_of(points);

  const std::vector<std::string> columns = file.texts("/data/columns");
  const Index width = std::ssize(columns);
  if (width != dim && width + 1 != dim) file.damaged("/data/columns");
  data.encoding = {.columns = columns,
                   .target = targets[0],
                   .shift = numbers("/data/shift", width),
                   .scale = numbers("/data/scale", width),
                   .target_shift = shifts[0],
                   .target_scale = scales[0],
                   .bias = width < dim};
  data.formula = population_formula(keys, columns);
  for (Index k = 1; k < outputs; ++k)
    data.encoding.further_targets.push_back({targets[k], shifts[k], scales[k]});
  if (file.has("/data/classes")) data.encoding.classes = file.texts("/data/classes");
  // Older files lack these datasets, so fall back on their keys.
  data.encoding.named = file.has("/data/named") ? numbers("/data/named", 1)[0] != 0
                                                : keys.data.header == true || !table::are_positions(columns);
  data.encoding.delimiter = file.has("/data/delimiter") ? file.text("/data/delimiter") : keys.data.delimiter;
  data.encoding.decimal = file.has("/data/decimal") ? file.text("/data/decimal") : keys.data.decimal;
  return data;
}

}  // namespace rhoflow
