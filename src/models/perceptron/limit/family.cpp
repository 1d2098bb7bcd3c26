// The perceptrons of every width, in a parameterisation whose features move.
#include "models/deep/limit/family.hpp"

#include <algorithm>
#include <cmath>

#include "config/conflicts.hpp"
#include "models/perceptron/limit/limit.hpp"
#include "models/perceptron/parameterisation.hpp"
#include "models/perceptron/perceptron.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// The most directions, on each side of a matrix of independent entries, along which it is a quadrature.
constexpr Index most_steered = 3;

// The Gaussian numbers of a hidden layer, with a row for each neuron.
struct Neurons {
  Matrix forward;   ///< Its weights from the inputs, its label, or its products with the same below.
  Matrix backward;  ///< Its weights to the outputs, or its products with the same above.
  Matrix biases;
};

// Most of the scatter comes from the products of W with the few directions that carry the signal up and the
// gradient down. Those products are Gaussian and independent of the rest of W, so nodes can take their place.
void steer(MatrixSpan entries, const Neurons& below, const Neurons& above) {
  const auto basis = [](const Matrix& nodes, Index count) -> Matrix {
    return whitened(nodes.leftCols(count)).transpose() / std::sqrt(nodes.rows());
  };
  const Matrix up = basis(below.forward, above.forward.cols());
  dense::add_product(above.forward - dense::row_products(entries, up), up, entries);
  const Matrix down = basis(above.backward, below.backward.cols());
  Matrix change = below.backward.transpose();
  dense::add_product(down, entries, change, -1);
  dense::add_column_products(down, change, entries);
}

class PerceptronFamily : public NetworkFamily {
 public:
  PerceptronFamily(const Config& config, Data data)
      : NetworkFamily(config, std::move(data)),
        inputs_(data_.input_dim()),
        outputs_(data_.encoding.outputs()),
        ratios_(config.network.hidden) {
    if (ratios_.empty()) ratios_ = {1};
    const std::vector<Index> ones(ratios_.size() + 2, 1);
    has_labels_ = layer_scales(config.network, ones)[1].is_from_labels;
    // Independent entries make a limit that depends on the ratios of the widths. Labels do not.
    const double narrowest = std::ranges::min(ratios_);
    for (double& ratio : ratios_) ratio = has_labels_ ? 1 : ratio / narrowest;
  }

 private:
  // f starts as noise of the order of 1/√m. The second member has the opposite, which cancels it to first
  // order. Twin neurons would not do: they cancel the backward pass too, which has a limit of its own.
  std::vector<Start> starts(const Draw& draw, Index seed) const override {
    Config keys = config_;
    keys.network.hidden.clear();
    const std::vector<Index> widths = widths_of(draw, seed);
    for (const Index width : widths)
      keys.network.hidden.push_back(static_cast<double>(rows_of(draw.role, width).count));
    std::vector<Start> pair(2);
    for (Start& member : pair) member = {make_perceptron(keys, data_), {}, 0.5};
    const Shape& shape = pair[0].network->shape();
    pair[1].weights = pair[0].weights = start_of(shape, widths, draw, seed);
    for (const WeightArray& array : shape.arrays) {
      if (array.part == depth()) array.in(pair[1].weights.data()) *= -1;
    }
    return pair;
  }

  double weights(const LimitLevel& level) const override {
    double count = 0, before = product(inputs_);
    for (const double ratio : ratios_) {
      const double width = product(ratio, level.width);
      count += (std::exchange(before, width) + 1) * width;
    }
    return count + product(before, outputs_);
  }
  double rate_of_scatter() const override {
    return depth() == 1 || has_labels_ ? rate_of_net(inputs_ + outputs_) : 0.5;
  }
  double cost_of_doubling() const override { return depth() == 1 ? 2 : 4; }

  Index depth() const { return std::ssize(ratios_); }

  // Those of the whole. They are even, and rounded at random so that their ratios are right in the mean.
  std::vector<Index> widths_of(const Draw& draw, Index seed) const {
    Random random(seed, Purpose::replicates);
    std::vector<Index> widths;
    widths.reserve(ratios_.size());
    for (const double ratio : ratios_) {
      const double half = product(ratio, draw.width / 2), whole_part = std::floor(half);
      widths.push_back(2 * (std::llround(whole_part) + (random.uniform() < half - whole_part ? 1 : 0)));
    }
    return widths;
  }

  // Layer l's own weights and biases, or the products that steer them, are coordinates of one quadrature.
  // Biases that fade from the start as the width grows start at 0.
  Neurons draw_neurons(Index l, Index width, const Draw& draw, Index seed) const {
    const Index forward = l == 0 || has_labels_ ? inputs_ : std::min(inputs_, most_steered);
    const Index backward = l + 1 == depth() ? outputs_ : (has_labels_ ? 0 : std::min(outputs_, most_steered));
    const Index biases = config_.network.bias > 0 && (l == 0 || !has_labels_) ? 1 : 0;
    const auto own_seed = static_cast<Index>(Random(seed, Purpose::quadrature, l).bits() >> 1);
    const Matrix nodes = gaussian_nodes(width, backward + forward + biases, own_seed, draw.role);
    return {nodes.middleCols(backward, forward), nodes.leftCols(backward), nodes.rightCols(biases)};
  }

  Vector start_of(const Shape& shape, const std::vector<Index>& widths, const Draw& draw, Index seed) const {
    Vector start = Vector::Zero(shape.size());
    // A layer's biases follow its weights, if it has any.
    const auto array_of = [&](Index layer, bool is_bias) {
      return std::ranges::find(shape.arrays, layer, &WeightArray::part)[is_bias ? 1 : 0].in(start.data());
    };
    Neurons below;
    for (Index l = 0; l < depth(); ++l) {
      Neurons own = draw_neurons(l, widths[l], draw, seed);
      if (own.biases.size() > 0 && shape.hidden_layers[l].biases) array_of(l, true) = own.biases;
      if (l == 0) {
        array_of(l, false) = own.forward;
      } else if (has_labels_) {
        array_of(l, false) = dense::row_products(own.forward, below.forward);
      } else {
        draw_entries(array_of(l, false), l, widths, draw, seed);
        steer(array_of(l, false), below, own);
      }
      below = std::move(own);
    }
    array_of(depth(), false) = below.backward.transpose();
    return start;
  }

  // A half has the entries of the whole that join its own neurons.
  static void draw_entries(MatrixSpan entries, Index layer, const std::vector<Index>& widths,
                           const Draw& draw, Index seed) {
    const Index first_row = rows_of(draw.role, widths[layer]).first, side = widths[layer - 1] / 2;
    const Index first_side = draw.role == Role::second_half ? 1 : 0;
    parallel_for(entries.rows(), product(entries.size(), 300), [&](Index j) {
      for (Index k = 0; k * side < entries.cols(); ++k) {
        entries.row(j).segment(k * side, side) =
            Random(seed, Purpose::layers, first_row + j, 2 * layer + first_side + k).normal_vector(side);
      }
    });
  }

  Index inputs_, outputs_;
  std::vector<double> ratios_;  ///< Of each hidden layer's width to the level's.
  bool has_labels_;
};

}  // namespace

std::unique_ptr<Approach> approach_perceptron(Config& config, Data data) {
  settle_gain(config);
  if (seeks_lazy_limit(config)) return approach_lazily(config, std::move(data));
  return std::make_unique<PerceptronFamily>(config, std::move(data));
}

}  // namespace rhoflow::deep
