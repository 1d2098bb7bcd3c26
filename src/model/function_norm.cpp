#include "model/function_norm.hpp"

#include <algorithm>
#include <cmath>

namespace rhoflow {
namespace {

// 0 for no values, and infinite for values that are not numbers.
double size_of(const Vector& values) {
  if (!values.allFinite()) return HUGE_VAL;
  return values.size() == 0 ? 0 : values.stableNorm() / std::sqrt(values.size());
}

}  // namespace

double least_size_of_function(const Model& model) {
  const std::optional<Sample>& train = model.data().train;
  const bool has_zero_target = train && train->targets.isZero(0);
  const double first = has_zero_target ? size_of(model.function(model.start(), train->inputs)) : 0;
  return first > 0 ? 1e-3 * first : model.traits().scales.target;
}

FunctionNorm::FunctionNorm(const Model& model, Matrix fresh_points)
    : model_(model), points_(std::move(fresh_points)), least_size_(least_size_of_function(model)) {}

FunctionNorm::Values FunctionNorm::values(const Vector& weights) const {
  const std::optional<Sample>& train = model_.data().train;
  return {train ? model_.function(weights, train->inputs) : Vector(), model_.function(weights, points_)};
}

double FunctionNorm::relative_distance(const Values& a, const Values& b) const {
  const auto relative = [&](const Vector& own, const Vector& other) {
    return size_of((own - other) / std::max(size_of(own), least_size_));
  };
  return std::max(relative(a.on_rows, b.on_rows), relative(a.on_fresh_points, b.on_fresh_points));
}

double FunctionNorm::distance(const Values& a, const Values& b) {
  return std::max(size_of(a.on_rows - b.on_rows), size_of(a.on_fresh_points - b.on_fresh_points));
}

}  // namespace rhoflow
