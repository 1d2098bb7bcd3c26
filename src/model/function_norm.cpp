#include "model/function_norm.hpp"

#include <algorithm>
#include <cmath>
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// 0 for no values, and infinite for values that are not numbers.
double size_of(const Vector& values) {
  if (!values.allFinite()) return HUGE_VAL;
  return values.size() == 0 ? 0 : values.stableNorm() / std::sqrt(values.size());
}

}  // namespace

double least_size_of_function(const Model& model) {
  if (const double size = size_of(model.start()); !model.data().has_inputs() && size > 0) return size;
  const std::optional<Sample>& train = model.data().train;
  const bool has_zero_target = train && train->targets.isZero(0);
  const double first = has_zero_target ? size_of(model.function(model.start(), train->inputs)) : 0;
  // Far under the model's own scale, that f is the rounding of terms that cancel.
  const double scale = model.traits().scales.target;
  return first > 1e-12 * scale ? 1e-3 * first : scale;
}

FunctionNorm::FunctionNorm(const Model& model, Matrix fresh_points, Index most_rows)
    : model_(model), points_(std::move(fresh_points)), least_size_(least_size_of_function(model)) {
  const std::optional<Sample>& train = model.data().train;
  if (!train || train->size() <= most_rows) return;
  // A few long rows can carry most of the error, so half of those that are kept are the longest. Each of the
  // others stands for its share of the rest.
  std::vector<Index> order = random_order(train->size(), train->size(), Random(0, Purpose::row_subset));
  const Vector lengths = train->inputs.rowwise().squaredNorm();
  std::ranges::stable_sort(order, std::greater(), [&](Index row) { return lengths[row]; });
  const Index longest = most_rows / 2, others = most_rows - longest, left = train->size() - longest;
  for (Index k = 0; k < others; ++k) order[longest + k] = order[longest + (2 * k + 1) * left / (2 * others)];
  order.resize(most_rows);
  rows_ = train->inputs(order, Eigen::indexing::all);
  shares_ = Vector::Constant(most_rows, std::sqrt(product(most_rows) / product(train->size())));
  shares_.tail(others) *= std::sqrt(product(left) / product(others));
}

FunctionNorm::Values FunctionNorm::values(const Vector& weights) const {
  if (!model_.data().has_inputs()) return {{}, weights};
  const std::optional<Sample>& train = model_.data().train;
  if (rows_.rows() > 0) {
    Vector on_rows = model_.function(weights, rows_);
    MatrixSpan(on_rows.data(), rows_.rows(), on_rows.size() / rows_.rows()).array().colwise() *=
        shares_.array();
    return {on_rows, model_.function(weights, points_)};
  }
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
