// `predict` and `export`
#include "rhoflow/predict.hpp"

#include <fmt/format.h>

#include <iostream>

#include "cli/theory.hpp"
#include "data/encoding.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/export.hpp"
#include "rhoflow/limit.hpp"
#include "store/data_layout.hpp"
#include "table/csv_writer.hpp"

namespace rhoflow::cli {

namespace {

// With `errors`, each row has a bar for each output after its values.
void print_table(const OutputFile& file, const Vector& values, const Vector* errors) {
  const Encoding encoding = read_data(file).encoding;
  const Index outputs = encoding.outputs();
  const std::vector<std::string> names =
      outputs == 1 ? std::vector<std::string>{"prediction"} : output_names(encoding);
  CsvWriter csv(std::cout);
  for (const std::string& name : names) csv.text(name);
  for (Index k = 0; errors != nullptr && k < outputs; ++k)
    csv.text(outputs == 1 ? "error" : names[k] + "_error");
  csv.end_row();
  for (Index first = 0; first < values.size(); first += outputs) {
    for (const double value : values.segment(first, outputs)) csv.number(value);
    for (Index k = 0; errors != nullptr && k < outputs; ++k) csv.number((*errors)[first + k]);
    csv.end_row();
  }
  if (!std::cout.flush()) throw StorageError("cannot write to standard output");
}

}  // namespace

int predict_command(const PredictArguments& arguments) {
  const OutputFile file(arguments.file);
  if (file.has("/limit") && arguments.method == "network" && !arguments.ridge && !arguments.cutoff) {
    const Matrix inputs =
        read_new_inputs(file, arguments.inputs, arguments.overrides,
                        [](const std::string& note) { fmt::print(stderr, "note: {}\n", note); });
    const LimitPrediction prediction = predict_limit(file, inputs, arguments.time);
    print_table(file, prediction.values, &prediction.errors);
    return done;
  }
  const Prediction prediction =
      predict(RunFile::with_measure(file), std::filesystem::path(arguments.inputs),
              {arguments.method, arguments.time, arguments.ridge, arguments.cutoff, arguments.overrides});
  for (const std::string& note : prediction.notes) fmt::print(stderr, "note: {}\n", note);
  if (!prediction.kernel.empty()) {
    fmt::print(stderr, "note: {} has rank {}, at a cutoff of {:g} of its largest eigenvalue\n",
               prediction.kernel, prediction.rank, prediction.cutoff);
  }
  print_table(file, prediction.values, nullptr);
  return done;
}

int export_command(const ExportArguments& arguments) {
  const RunFile file = RunFile::with_measure(OutputFile(arguments.file));
  const double time = export_run(file, arguments.output, {arguments.time, arguments.force});
  if (const auto doubt = read_accuracy(file).doubt_at(time)) fmt::print(stderr, "note: {}\n", *doubt);
  return done;
}

}  // namespace rhoflow::cli
