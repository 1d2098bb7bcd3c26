#include "rhoflow/curvature.hpp"

#include <fmt/format.h>

#include "commands/curvature.hpp"
#include "curvature/verdict.hpp"
#include "rhoflow/errors.hpp"
#include "run/any_time.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

constexpr Index most_eigenvalues = 1000;
// The verdict allows for the remaining motion, so this test of rest is looser than a run's.
constexpr double nearly_at_rest = 1e-5;

std::vector<Curvature::Part> in_parts(const RunFile& file, const StateLayout& layout, const Vector& weights) {
  std::vector<Curvature::Part> parts;
  Index offset = 0;
  for (const Block& block : layout.blocks) {
    std::vector<Index> shape = file.shape(block.dataset);
    shape.erase(shape.begin());
    parts.push_back({block.dataset.substr(1), std::move(shape), weights.segment(offset, block.size())});
    offset += block.size();
  }
  return parts;
}

bool is_at_rest(const Model& model, const Config& config, const Vector& weights) {
  if (config.flow.temperature > 0) return false;
  const double threshold = std::max(nearly_at_rest, config.solver.stationary_tolerance);
  const auto criteria = model.rest_criteria();
  return criteria && criteria->stillness(weights, threshold).holds;
}

Curvature measure(const RunFile& file, const Model& model, const TimedWeights& at, bool at_rest, Index count,
                  Index products) {
  const std::unique_ptr<HessianOperator> hessian = model.hessian(at.weights, at_rest);
  if (!hessian) throw InputError(fmt::format("{}: its model has no Hessian", file.path().string()));
  auto [found, way_down] = judge_curvature(*hessian, model.traits().scales, at_rest, count, products);
  found.time = at.time;
  if (way_down.size() > 0) found.way_down = in_parts(file, model.layout(), way_down);
  return std::move(found);
}

}  // namespace

Curvature curvature(const RunFile& file, const CurvatureOptions& options) {
  constexpr Index products = 3000;
  if (options.count < 1 || options.count > most_eigenvalues) {
    throw InputError(
        fmt::format("{} must be from 1 to {}, not {}", parameter("count"), most_eigenvalues, options.count));
  }
  const std::unique_ptr<Model> model = load_model(file);
  const TimedWeights at = weights_at(file, *model, options.time);
  return measure(file, *model, at, is_at_rest(*model, file.config(), at.weights), options.count, products);
}

std::optional<Curvature> curvature_at_rest(const RunFile& file, const Model& model) {
  constexpr Index products = 600;
  const TimedWeights at = weights_at(file, model, std::nullopt);
  if (!is_at_rest(model, file.config(), at.weights) || !model.hessian(at.weights, false)) return std::nullopt;
  return measure(file, model, at, true, 1, products);
}

}  // namespace rhoflow
