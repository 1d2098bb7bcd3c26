// The perceptrons of every width, for a limit that has no closed form.
#include "models/deep/limit/family.hpp"

#include <algorithm>
#include <cmath>

#include "config/limit_kind.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "model/batches.hpp"
#include "models/perceptron/limit/limit.hpp"
#include "models/perceptron/limit/matched_start.hpp"
#include "models/perceptron/limit/principal_axes.hpp"
#include "models/perceptron/parameterisation.hpp"
#include "models/perceptron/perceptron.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// With fewer nodes for each coordinate, whitening would spoil a quadrature more than it steadies it.
constexpr Index fewest_nodes_to_whiten = 8;

class PerceptronFamily : public NetworkFamily {
 public:
  PerceptronFamily(const Config& config, Data data)
      : NetworkFamily(config, std::move(data)), ratios_(config.network.hidden) {
    if (ratios_.empty()) ratios_ = {1};
    const std::vector<Index> ones(ratios_.size() + 2, 1);
    has_labels_ = layer_scales(config.network, ones)[1].is_from_labels;
    // Independent entries make a limit that depends on the ratios of the widths. Labels do not.
    const double narrowest = std::ranges::min(ratios_);
    for (double& ratio : ratios_) ratio = has_labels_ ? 1 : ratio / narrowest;
    if (is_isotropic()) {
      axes_.emplace(data_, config.output.kernel_frames > 0);
      reduced_ = axes_->reduce(data_);
    }
    if (!seeks_lazy_limit(config) && depth() > 1 && !has_labels_)
      matched_.emplace(data_of_members().train.value(), axes_ ? std::max<Index>(axes_->rank(), 1) : inputs());
  }

  Matrix inputs_of_members(const Matrix& inputs) const override {
    return axes_ ? axes_->with_reflections(inputs) : inputs;
  }

 private:
  // Whether the training is the same after a rotation of the inputs, and sees no inputs but the rows.
  bool is_isotropic() const {
    return config_.network.parameterisation != "mean-field" &&
           !method_named(config_.solver.method).has_moments &&
           solver_settings(config_, data_).training.sampling != "fresh" && !has_own_start(config_) &&
           config_.own.observables.empty();
  }
  const Data& data_of_members() const final { return axes_ ? reduced_ : data_; }

  std::vector<Start> starts(const Draw& draw, Index seed) const override {
    Config keys = config_;
    keys.network.hidden = widths_of(draw, seed);
    std::vector<Start> members(matched_ ? 1 : 2);
    for (Start& member : members)
      member = {make_perceptron(keys, data_of_members()), {}, 1 / product(members.size())};
    const Network& network = *members[0].network;
    if (matched_) {
      members[0].weights = matched_->draw(network, seed);
      return members;
    }
    // A lazy network keeps the randomness of its start, which a quadrature would take away.
    members[1].weights = members[0].weights =
        seeks_lazy_limit(config_) ? network.draw_start(seed) : quadrature_start(network.shape(), draw, seed);
    // f starts as noise. The second member has the opposite noise, which cancels it to first order.
    for (const WeightArray& array : network.shape().arrays) {
      if (array.part == depth()) array.in(members[1].weights.data()) *= -1;
    }
    return members;
  }

  double weights(const LimitLevel& level) const override {
    double count = 0, before = product(inputs());
    for (const double ratio : ratios_) {
      const double width = product(ratio, level.width);
      count += (std::exchange(before, width) + 1) * width;
    }
    return count + product(before, outputs());
  }

  // Independent entries leave a bias in 1/m. A quadrature of all the weights leaves far less, of no known
  // order.
  Index series_width() const override {
    if (matched_) return matched_->full_width();
    return seeks_lazy_limit(config_) ? 1 : 0;
  }
  // The narrowest runs of an extrapolated level then have 16 neurons.
  Index least_width() const override { return series_width() > 0 ? 256 : 8; }
  double rate_of_scatter() const override {
    return series_width() > 0 ? 0.5 : rate_of_quadrature(inputs() + outputs());
  }
  double cost_of_doubling() const override {
    return depth() == 1 ? 2 : weights({.width = 1024}) / weights({.width = 512});
  }

  Index depth() const { return std::ssize(ratios_); }
  Index inputs() const { return data_of_members().input_dim(); }
  Index outputs() const { return data_.encoding.outputs(); }

  // They are rounded at random, so that their ratios are right in the mean.
  std::vector<double> widths_of(const Draw& draw, Index seed) const {
    Random random(seed, Purpose::replicates);
    std::vector<double> widths(ratios_.size());
    std::ranges::transform(ratios_, widths.begin(), [&](double ratio) {
      const double width = product(ratio, rows_of(draw.role, draw.width).count);
      return std::floor(width) + (random.uniform() < width - std::floor(width) ? 1 : 0);
    });
    return widths;
  }

  // A neuron's outgoing weights in the last hidden layer, its incoming weights or its label, and its bias in
  // the first layer are the coordinates of one quadrature. The other biases fade from the start as the width
  // grows, and start at 0.
  Vector quadrature_start(const Shape& shape, const Draw& draw, Index seed) const {
    Vector start = Vector::Zero(shape.size());
    Matrix labels_below;
    for (Index l = 0; l < depth(); ++l) {
      const HiddenLayer& layer = shape.hidden_layers[l];
      const Index outgoing = l + 1 == depth() ? outputs() : 0, biases = l == 0 && layer.biases ? 1 : 0;
      const Index dim = outgoing + inputs() + biases;
      const auto own_seed = static_cast<Index>(Random(seed, Purpose::quadrature, l).bits() >> 1);
      const auto [first, count] = rows_of(draw.role, draw.width);
      Matrix nodes = gaussian_nodes(draw.width, dim, own_seed).middleRows(first, count);
      if (draw.width >= fewest_nodes_to_whiten * dim) nodes = whitened(std::move(nodes));

      Matrix labels = nodes.middleCols(outgoing, inputs());
      layer.in.in(start.data()) = l == 0 ? labels : dense::row_products(labels, labels_below);
      if (l == 0 && layer.biases) layer.biases->in(start.data()) = nodes.rightCols(1);
      if (outgoing > 0) layer.out.in(start.data()) = nodes.leftCols(outgoing).transpose();
      labels_below = std::move(labels);
    }
    return start;
  }

  std::vector<double> ratios_;  ///< Of each hidden layer's width to the level's.
  bool has_labels_;
  std::optional<PrincipalAxes> axes_;
  Data reduced_;
  std::optional<MatchedStarts> matched_;
};

}  // namespace

std::unique_ptr<LimitMethod> perceptron_limit_method(Config& config, Data data) {
  settle_gain(config);
  if (has_lazy_closed_form(config)) return lazy_limit_method(config, std::move(data));
  return std::make_unique<PerceptronFamily>(config, std::move(data));
}

}  // namespace rhoflow::deep
