#include "models/deep/kernels.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// The dot products of the columns.
simd::Product gram_of(const Panel& factor, double scale, const Panel& out) {
  return {.rows = out.rows(),
          .columns = out.columns(),
          .depth = factor.rows(),
          .a = factor.strided().transposed(),
          .b = factor.strided(),
          .out = out.data(),
          .out_step = out.columns(),
          .factor = scale};
}

// The host takes only bands that reach up to the diagonal. For a GPU, more launches would cost more.
void multiply_lower(const Engine& engine, const simd::Product& symmetric) {
  const Blocks bands = Blocks::at_most(engine.is_host() ? 4 : 1, symmetric.rows, 48);
  for (Index band = 0; band < bands.count(); ++band)
    engine.multiply(
        symmetric.part(bands.first(band), 0, bands.length(band), bands.first(band) + bands.length(band)));
}

Matrix fetch_symmetric(const Panel& kernel) {
  Matrix symmetric = kernel.fetch();
  dense::mirror(symmetric);
  return symmetric;
}

// An array's part of K is the Gram matrix of its left factors times that of its right ones, entry by entry.
// Only the left ones depend on the seed, so if there is room they are summed over the seeds first.
class PartSums {
 public:
  PartSums(const Shape& shape, const Engine& engine, Index points, Index seeds = 1)
      : engine_(engine), points_(points), seeds_left_(seeds) {
    constexpr Index most_numbers = 1 << 23;
    for (Index part = 0; part < shape.kernel_parts; ++part)
      engine.fill(0, points * points, parts_.emplace_back(engine, points, points).data());
    for (const HiddenLayer& layer : shape.hidden_layers) {
      if (layer.is_out_transposed) transposed_.insert(layer.out.offset);
    }
    sums_seeds_ = seeds > 1 && std::ssize(shape.arrays) * points * points <= most_numbers;
  }

  void add(Tape& tape, const Weights& weights, const Matrix& seed, double share) {
    seed_.value.load_transposed(engine_, seed.data(), seed.rows(), seed.cols());
    // Its Gram matrix needs only the outputs that it has.
    std::vector<Index> outputs;
    for (Index output = 0; output < seed.cols(); ++output) {
      if (!seed.col(output).isZero(0)) outputs.push_back(output);
    }
    const Matrix used = seed(Eigen::indexing::all, outputs);
    short_seed_.load_transposed(engine_, used.data(), used.rows(), used.cols());
    --seeds_left_;
    tape.backward(weights, seed_, [&](const WeightArray& array, const Jet& first, const Jet& second) {
      const bool is_swapped = transposed_.contains(array.offset);
      const Jet &left = is_swapped ? second : first, &right = is_swapped ? first : second;
      const double scale = share * array.rate * array.multiplier * array.multiplier;
      const Panel& factor = &left == &seed_ ? short_seed_ : left.value;
      const auto [sum, is_new] =
          of_seeds_.try_emplace(sums_seeds_ ? array.offset : 0, engine_, points_, points_);
      simd::Product of_left = gram_of(factor, scale, sum->second);
      if (sums_seeds_ && !is_new) of_left.addend = sum->second.strided();
      multiply_lower(engine_, of_left);
      if (sums_seeds_ && seeds_left_ > 0) return;
      const Panel& part = parts_[array.part];
      simd::Product both = gram_of(right.value, 1, part);
      both.gates = sum->second.strided();
      both.addend = part.strided();
      multiply_lower(engine_, both);
    });
  }

  std::vector<Matrix> fetch() const {
    std::vector<Matrix> parts(parts_.size());
    std::ranges::transform(parts_, parts.begin(), fetch_symmetric);
    return parts;
  }

 private:
  const Engine& engine_;
  Index points_, seeds_left_;
  bool sums_seeds_;
  std::vector<Panel> parts_;
  std::map<Index, Panel> of_seeds_;  ///< By the array's offset; or one for all.
  std::set<Index> transposed_;       ///< The offsets of the arrays whose factors come the other way round.
  Jet seed_;
  Panel short_seed_;
};

}  // namespace

std::vector<Matrix> seeded_kernels(const Shape& shape, Tape& tape, const Weights& weights,
                                   const Matrix& seed) {
  PartSums sums(shape, weights.engine, seed.rows());
  sums.add(tape, weights, seed, 1);
  return sums.fetch();
}

std::vector<Matrix> kernel_parts(const Shape& shape, Tape& tape, const Weights& weights,
                                 const Matrix& points) {
  PartSums sums(shape, weights.engine, points.rows(), shape.outputs);
  tape.forward_from(weights, points);
  for (Index output = 0; output < shape.outputs && points.rows() > 0; ++output) {
    Matrix seed = Matrix::Zero(points.rows(), shape.outputs);
    seed.col(output).setOnes();
    sums.add(tape, weights, seed, 1 / static_cast<double>(shape.outputs));
  }
  return sums.fetch();
}

std::optional<Matrix> named_kernel(const Network& network, std::string_view name, const Vector& weights,
                                   const Matrix& a, const Matrix& b) {
  constexpr Index side = 512;
  const Shape& shape = network.shape();
  Index part = 0;
  while (part < shape.kernel_parts && name != "K_" + std::to_string(part + 1)) ++part;
  if (part == shape.kernel_parts && name != "K") return std::nullopt;

  Matrix kernel(a.rows(), b.rows());
  const Blocks down{a.rows(), side}, across{b.rows(), side};
  parallel_for(down.count() * across.count(), product(kernel.size(), shape.numbers_per_row), [&](Index tile) {
    const Index row = tile / across.count(), column = tile % across.count();
    const Index rows = down.length(row), columns = across.length(column);
    Matrix both(rows + columns, a.cols());
    both << a.middleRows(down.first(row), rows), b.middleRows(across.first(column), columns);
    const std::vector<Matrix> parts = kernel_parts(shape, *network.tape(), weights, both);
    kernel.block(down.first(row), across.first(column), rows, columns) =
        (name == "K" ? sum_of(parts) : parts[part]).topRightCorner(rows, columns);
  });
  return kernel;
}

Matrix sum_of(const std::vector<Matrix>& parts) {
  Matrix sum = parts.front();
  for (std::size_t k = 1; k < parts.size(); ++k) sum += parts[k];
  return sum;
}

Matrix feature_kernel(const Panel& features) {
  const Panel kernel(features.engine(), features.columns(), features.columns());
  multiply_lower(features.engine(), gram_of(features, 1 / static_cast<double>(features.rows()), kernel));
  return fetch_symmetric(kernel);
}

}  // namespace rhoflow::deep
