// What is computed from a run's file: predict, verify, curvature, compare and export.
#include <nanobind/eigen/dense.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "commands/summary.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/adaptive.hpp"
#include "rhoflow/export.hpp"
#include "rhoflow/limit.hpp"
#include "rhoflow/predict.hpp"
#include "rhoflow/verify.hpp"

namespace rhoflow::python {
namespace {

namespace fs = std::filesystem;

template <class Inputs>
std::pair<Vector, std::vector<std::string>> predict_at(Control& control, const Where& where,
                                                       const Inputs& inputs, const std::string& method,
                                                       double time, std::optional<double> ridge,
                                                       std::optional<double> cutoff,
                                                       const std::vector<std::string>& overrides) {
  return on_run(control, where, [&](const RunFile& file) {
    Prediction prediction = predict(file, inputs, {method, time, ridge, cutoff, overrides});
    return std::pair(std::move(prediction.values), std::move(prediction.notes));
  });
}

nb::tuple as_tuple(const Curvature& found) {
  nb::list way_down;
  for (const Curvature::Part& part : found.way_down)
    way_down.append(nb::make_tuple(part.name, part.shape, nb::cast(part.values, nb::rv_policy::copy)));
  return nb::make_tuple(way_down, found.time, nb::cast(found.least, nb::rv_policy::copy),
                        nb::cast(found.greatest, nb::rv_policy::copy), name(found.verdict), found.margin,
                        found.error, found.directions, found.conclusion(), summarise(found));
}

nb::tuple curvature_of(Control& control, const Where& where, double time, Index count) {
  const auto [found, doubt] = on_run(control, where, [&](const RunFile& file) {
    return std::pair(curvature(file, {time, count}), read_accuracy(file).doubt_at(time));
  });
  return nb::make_tuple(as_tuple(found), doubt);
}

nb::tuple verify_file(Control& control, const Where& where, const std::vector<std::string>& required) {
  const Verification found = on_file(control, where, [&](const OutputFile& file) {
    return file.has("/limit") ? verify_limit(file, required) : verify(RunFile(file), required);
  });
  nb::list checks;
  for (const Check& check : found.checks) {
    checks.append(nb::make_tuple(check.name, name(check.status), check.value, check.threshold, check.reason,
                                 check.note));
  }
  return nb::make_tuple(checks, found.curvature ? nb::object(as_tuple(*found.curvature)) : nb::none(),
                        found.peak.value, found.is_global_minimum, found.conclusion, summarise(found),
                        found.excess);
}

nb::list compare_file(Control& control, const Where& where, double time, std::optional<double> ridge) {
  const Comparison found = on_run(control, where, [&](const RunFile& file) {
    return compare_kernels(file, {time, ridge});
  });
  nb::list scores;
  for (const Score& score : found.scores)
    scores.append(
        nb::make_tuple(score.predictor, score.train_loss, score.test_loss, score.rank, score.reason));
  return scores;
}

void export_file(Control& control, const Where& where, const fs::path& output, std::optional<double> time,
                 bool replace) {
  on_run(control, where, [&](const RunFile& file) { return export_run(file, output, {time, replace}); });
}

}  // namespace

void bind_theory(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("predict", predict_at<Matrix>, any, any, any, any, any, any, any, any);
  module.def("predict_table", predict_at<fs::path>, any, any, any, any, any, any, any, any);
  module.def(
      "input_columns",
      [](const Where& where, const std::vector<std::string>& names) {
        return input_columns(open(where), names);
      },
      WithoutGil());
  module.def("verify", verify_file);
  module.def("curvature", curvature_of);
  module.def("compare", compare_file, any, any, any, any);
  module.def("export", export_file, any, any, any, any, any);
  module.def(
      "nearest_frame",
      [](const Where& where, double time) { return nearest_frame(RunFile::with_measure(open(where)), time); },
      WithoutGil());
}

}  // namespace rhoflow::python
