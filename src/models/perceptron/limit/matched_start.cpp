#include "models/perceptron/limit/matched_start.hpp"

#include <algorithm>
#include <cmath>

#include "data/source.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// More of each would remove more scatter, but would cost more, and need wider runs for extrapolation.
constexpr Index most_inputs = 184, most_features = 32, most_probes = 96;
// The share of the neurons' degrees of freedom that may be fixed. Nearer to 1, Gram–Schmidt is
// ill-conditioned.
constexpr double most_fixed = 0.75;

Index room_in(Index width) {
  return static_cast<Index>(most_fixed * product(width));
}

// Gram–Schmidt on the rows, in order, by a Cholesky factor.
Matrix orthonormalised(Matrix rows) {
  Matrix gram = dense::row_products(rows, rows);
  if (!dense::factor_cholesky(gram)) throw std::logic_error("the rows are not independent");
  dense::solve_lower(gram, rows);
  return rows;
}

// Makes `rows`, each of which has a number for every neuron, orthogonal to each other and to the orthonormal
// rows `fixed`, with a mean square of 1.
Matrix matched(const Matrix& fixed, const Matrix& rows) {
  Matrix both(fixed.rows() + rows.rows(), rows.cols());
  both << fixed, rows;
  return std::sqrt(rows.cols()) * orthonormalised(std::move(both)).bottomRows(rows.rows());
}

// Output weights that give 0 on these directions of the features, as they do at infinite width. The
// projection takes the share ℓ of a neuron's variance, where ℓ is its leverage. That is larger for the
// neurons that are active, and would bias K by O(k/m), so it is made up for beforehand.
Matrix cancelling(const Matrix& directions, const Matrix& weights) {
  const Vector kept = (1 - directions.colwise().squaredNorm().array()).max(1 - most_fixed);
  return matched(directions, weights * kept.cwiseSqrt().cwiseInverse().asDiagonal());
}

// The `count` leading left singular vectors of the features, one a row; fewer if their rank is lower.
Matrix leading_directions(const Matrix& features, Index count) {
  constexpr double least_variance = 1e-10;
  Matrix gram = Matrix::Zero(features.cols(), features.cols());
  dense::add_column_products(features, features, gram);
  const auto [variances, modes] = dense::spectrum(std::move(gram));
  count = std::min(count, (variances.array() > std::max(least_variance * variances[0], 1e-280)).count());
  if (count <= 0) return Matrix(0, features.rows());
  return orthonormalised(dense::row_products(modes.topRows(count), features));
}

}  // namespace

MatchedStarts::MatchedStarts(const Sample& rows, Index axes)
    : probes_(subset(rows,
                     random_subset(rows.size(), std::min(rows.size(), most_probes), 0, Purpose::row_subset))),
      axes_(std::min(axes, most_inputs)) {}

// Two degrees of freedom are kept for the mean and the biases.
Index MatchedStarts::inputs_matched(Index width) const {
  return std::min(axes_, room_in(width) - 2);
}

// With k ≤ 2√m the term k²/m² falls as the rest of the bias does, so that comparing widths shows it.
Index MatchedStarts::features_matched(Index width) const {
  return std::min({probes_.size(), most_features, static_cast<Index>(2 * std::sqrt(width)),
                   room_in(width) - std::max<Index>(probes_.outputs(), 2)});
}

Index MatchedStarts::full_width() const {
  Index width = 1;
  while (inputs_matched(width) < axes_ || features_matched(width) < std::min(probes_.size(), most_features))
    width *= 2;
  return width;
}

// The same for Wᵀ, along the leading directions of the first step's gradient by the layer's heights.
void MatchedStarts::match_backward(Tape& tape, const WeightArray& array, Index count, Vector& start) const {
  Jet targets;
  targets.value.load_transposed(Engine::host(), probes_.targets.data(), probes_.size(), probes_.outputs());
  Matrix directions;
  tape.forward_from(start, probes_.inputs);
  tape.backward(start, targets, [&](const WeightArray& visited, const Jet& gradient, const Jet& /*inputs*/) {
    if (visited.offset == array.offset) directions = leading_directions(gradient.value.fetch(), count);
  });
  if (directions.rows() == 0) return;
  MatrixSpan weights = array.in(start.data());
  Matrix below = Matrix::Zero(directions.rows(), weights.cols());
  dense::add_product(directions, weights, below);
  dense::add_column_products(directions, matched(Matrix(0, below.cols()), below) - below, weights);
}

Vector MatchedStarts::draw(const Network& perceptron, Index seed) const {
  Vector start = perceptron.draw_start(seed);
  const std::vector<HiddenLayer>& layers = perceptron.shape().hidden_layers;
  const std::unique_ptr<Tape> tape = perceptron.tape();
  const Index narrowest = std::ranges::min(layers, {}, &HiddenLayer::width).width();
  const auto directions_in = [&](Index layer) {
    tape->forward_from(start, probes_.inputs);
    return leading_directions(tape->features(layer).fetch(), features_matched(narrowest));
  };

  for (Index l = 0; l < std::ssize(layers); ++l) {
    const HiddenLayer& layer = layers[l];
    MatrixSpan weights = layer.in.in(start.data());
    const Matrix directions =
        l == 0 ? Matrix(Matrix::Identity(inputs_matched(narrowest), weights.cols())) : directions_in(l - 1);
    if (directions.rows() == 0) continue;
    const Index count = directions.rows();
    Matrix heights(count + (layer.biases ? 1 : 0), layer.width());
    dense::row_products(directions, weights, heights.topRows(count));
    if (layer.biases) heights.row(count) = layer.biases->in(start).transpose();
    const Matrix exact = matched(Matrix::Constant(1, layer.width(), 1 / std::sqrt(layer.width())), heights);
    dense::add_column_products((exact - heights).topRows(count), directions, weights);
    if (layer.biases) layer.biases->in(start.data()) = exact.row(count).transpose();
  }
  if (MatrixSpan last = layers.back().out.in(start.data()); last.rows() <= room_in(narrowest))
    last = cancelling(directions_in(std::ssize(layers) - 1), last);
  // The output's bias starts as noise of order m^(−1/2) in f.
  for (const WeightArray& array : perceptron.shape().arrays) {
    if (array.part == layers.back().out.part && array.offset != layers.back().out.offset)
      array.in(start.data()).setZero();
  }
  for (Index l = std::ssize(layers) - 1; l > 0; --l)
    match_backward(*tape, layers[l].in, features_matched(narrowest), start);
  return start;
}

}  // namespace rhoflow::deep
