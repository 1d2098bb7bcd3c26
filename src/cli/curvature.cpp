#include "cli/curvature.hpp"

#include <span>

#include "cli/theory.hpp"
#include "commands/summary.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow::cli {
namespace {

Json nested(std::span<const double> values, std::span<const Index> shape) {
  if (shape.empty()) return values[0];
  Json list = Json::array();
  const std::size_t each = values.size() / static_cast<std::size_t>(shape[0]);
  for (std::size_t first = 0; first < values.size(); first += each)
    list.push_back(nested(values.subspan(first, each), shape.subspan(1)));
  return list;
}

}  // namespace

Json to_json(const Curvature& curvature) {
  return {{"time", curvature.time},
          {"least", std::vector(curvature.least.begin(), curvature.least.end())},
          {"greatest", std::vector(curvature.greatest.begin(), curvature.greatest.end())},
          {"verdict", name(curvature.verdict)},
          {"margin", curvature.margin},
          {"error", curvature.error},
          {"directions", curvature.directions},
          {"conclusion", curvature.conclusion()}};
}

int curvature_command(const CurvatureArguments& arguments) {
  const RunFile file(arguments.file);
  const Curvature found =
      curvature(file, {arguments.time, arguments.count.value_or(CurvatureOptions().count)});
  if (const auto doubt = read_accuracy(file).doubt_at(found.time)) fmt::print(stderr, "note: {}\n", *doubt);
  if (!arguments.json) {
    fmt::print("{}{}", summarise(found), found.way_down.empty() ? "" : "--json gives the way down.\n");
    return done;
  }
  Json json = to_json(found);
  Json& way_down = json["way_down"];
  for (const Curvature::Part& part : found.way_down)
    way_down[part.name] =
        nested({part.values.data(), static_cast<std::size_t>(part.values.size())}, part.shape);
  print_json(json);
  return done;
}

}  // namespace rhoflow::cli
