#include "rhoflow/predict.hpp"

#include <fmt/format.h>

#include "data/later_files.hpp"
#include "data/new_inputs.hpp"
#include "model/model.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "run/any_time.hpp"
#include "store/data_layout.hpp"
#include "support/parameter.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

void check_options(const PredictOptions& options) {
  if (options.method != "network" && options.method != "ridge" && options.method != "ridgeless") {
    throw InputError(fmt::format("the method is network, ridge or ridgeless, not {}", quote(options.method)));
  }
  if (options.ridge && options.method != "ridge")
    throw InputError(fmt::format("{} needs {}", parameter("ridge"), parameter("method", "ridge")));
  if (options.cutoff && options.method != "ridgeless")
    throw InputError(fmt::format("{} needs {}", parameter("cutoff"), parameter("method", "ridgeless")));
  if (options.ridge && !(*options.ridge > 0 && std::isfinite(*options.ridge))) {
    throw InputError(
        fmt::format("{} must be finite and above 0, not {}", parameter("ridge"), *options.ridge));
  }
  if (options.cutoff && !(*options.cutoff >= 1e-15 && *options.cutoff < 1)) {
    throw InputError(
        fmt::format("{} must be at least 1e-15 and below 1, not {}", parameter("cutoff"), *options.cutoff));
  }
}

}  // namespace

Prediction predict(const RunFile& file, const Matrix& inputs, const PredictOptions& options) {
  check_options(options);
  require_function(file, "predict");
  const auto model = load_model(file);
  const Encoding& encoding = model->data().encoding;
  const bool may_miss = keys_for_inputs(file.config().data, {}, options.overrides).missing == "drop";
  const std::vector<Index> incomplete = check_inputs(inputs, encoding, may_miss);
  Matrix encoded = encoding.encode_inputs(inputs);
  for (const Index row : incomplete) encoded.row(row).setZero();
  const auto [time, weights] = weights_at(file, *model, options.time);

  Prediction prediction = options.method == "network"
                              ? Prediction{.values = model->function(weights, encoded)}
                              : model->regress(file, time, weights, encoded, options);
  prediction.time = time;
  prediction.outputs = encoding.outputs();
  if (const auto doubt = read_accuracy(file).doubt_at(time)) prediction.notes.push_back(*doubt);
  prediction.values = encoding.decode_targets(prediction.values);
  // Rows with missing values keep their places, so that the predictions still line up with the rows.
  for (const Index row : incomplete)
    prediction.values.segment(row * prediction.outputs, prediction.outputs).setConstant(std::nan(""));
  if (!incomplete.empty()) {
    prediction.notes.push_back(
        fmt::format("the prediction is nan for {} of the {} rows, where a value is missing",
                    incomplete.size(), inputs.rows()));
  }
  return prediction;
}

Prediction predict(const RunFile& file, const std::filesystem::path& inputs, const PredictOptions& options) {
  check_options(options);
  std::vector<std::string> notes;
  const Matrix rows = read_new_inputs(file, inputs, options.overrides,
                                      [&](const std::string& note) { notes.push_back(note); });
  Prediction prediction = predict(file, rows, options);
  prediction.notes.insert(prediction.notes.begin(), notes.begin(), notes.end());
  return prediction;
}

Matrix read_new_inputs(const OutputFile& file, const std::filesystem::path& inputs,
                       const std::vector<std::string>& overrides, const Notes& notes) {
  require_function(file, "predict");
  const Config::Data trained = file.config().data;
  return read_inputs(inputs, table_options(keys_for_inputs(trained, inputs, overrides)),
                     precedent_of(trained, read_data(file).encoding), notes);
}

std::vector<Index> input_columns(const OutputFile& file, const std::vector<std::string>& names) {
  return input_columns(names, precedent_of(file.config().data, read_data(file).encoding), "inputs");
}

}  // namespace rhoflow
