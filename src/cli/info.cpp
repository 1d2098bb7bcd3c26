#include <fmt/format.h>

#include <cmath>

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "cli/studies.hpp"
#include "commands/summary.hpp"
#include "model/model.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/run_file.hpp"
#include "store/methods.hpp"
#include "store/stored_arrays.hpp"

namespace rhoflow::cli {
namespace {

Json as_json(const NamedValues& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = value;
  return object;
}

Json gather(const RunFile& file, const Model& model) {
  const Data& data = model.data();
  const Index last = file.frames() - 1;
  const Accuracy accuracy = read_accuracy(file);
  Json info{{"file", file.path().string()},
            {"status", name(file.status())},
            {"reason", stop_reason(file)},
            {"method", methods_of(file).last},
            {"time", file.times()[last]},
            {"largest_error", accuracy.largest_error()},
            {"reliable_until", accuracy.reliable_until()},
            {"frames", file.frames()},
            {"steps", std::llround(file.slab("/solver/steps", last)[0])},
            {"evaluations", std::llround(file.slab("/solver/evaluations", last)[0])},
            {"rows", data.train ? Json(data.train->size()) : Json()},
            {"test_rows", data.test ? data.test->size() : 0},
            {"inputs", data.encoding.columns.size()},
            {"target", data.encoding.target},
            {"dim", data.input_dim()},
            {"bias", data.encoding.bias}};
  for (const auto& [name, size] : model.sizes()) info[name] = size;
  for (const SummaryGroup& group : summary_groups(file)) info[group.name] = as_json(group.values);
  info["config"] = runnable_config(file);
  return info;
}

}  // namespace

int info_command(const InfoArguments& arguments) {
  if (OutputFile(arguments.file).has("/limit")) return limit_info_command(arguments);
  const RunFile file(arguments.file);
  if (arguments.json) {
    print_json(gather(file, *load_model(file)));
  } else {
    fmt::print("{}\n{}", summarise(file), runnable_config(file));
  }
  return done;
}

}  // namespace rhoflow::cli
