#include "models/perceptron/perceptron.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <optional>

#include "config/option.hpp"
#include "models/perceptron/parameterisation.hpp"
#include "rhoflow/flow.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

struct Layer {
  WeightArray weights;
  std::optional<WeightArray> biases;
  LayerScale scale;
};

std::string dataset_of(Index layer, std::string_view name) {
  return fmt::format("/layers/{}/{}", layer + 1, name);
}

class PerceptronTape : public Tape {
 public:
  PerceptronTape(const std::vector<Layer>& layers, const Activation& activation)
      : layers_(layers), activation_(activation), signals_(layers.size() + 1), gates_(layers.size()) {}

  const Jet& forward(const Weights& weights, const Inputs& inputs) override {
    load_inputs(weights.engine, inputs, inputs.dim, signals_[0]);
    if (std::ranges::any_of(layers_, [](const Layer& layer) { return layer.biases.has_value(); }))
      load_ones(weights.engine, inputs.count, ones_);
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      const auto& biases = layers_[l].biases;
      apply_map(signals_[l], weights, layers_[l].weights, signals_[l + 1],
                {.biases = biases ? &*biases : nullptr});
      if (l + 1 < layers_.size()) activate(activation_, signals_[l + 1], gates_[l + 1]);
    }
    return signals_.back();
  }

  void backward(const Weights& weights, const Jet& seed, const Visit& visit) override {
    const Jet* delta = &seed;
    for (std::size_t l = layers_.size(); l-- > 0; delta = &deltas_[l % 2]) {
      visit(layers_[l].weights, *delta, signals_[l]);
      if (const auto& biases = layers_[l].biases) visit(*biases, *delta, ones_);
      if (l > 0) apply_adjoint(*delta, weights, layers_[l].weights, deltas_[l % 2], {.gates = &gates_[l]});
    }
  }

  const Panel& features(Index layer) const override { return signals_[layer + 1].value; }

 private:
  const std::vector<Layer>& layers_;
  const Activation& activation_;
  std::vector<Jet> signals_;   ///< x, each σ(h), and f.
  std::array<Jet, 2> deltas_;  ///< By one h and the next.
  std::vector<Gates> gates_;
  Jet ones_;
};

class Perceptron : public Network {
 public:
  Perceptron(const Config::Network& keys, const Flow& flow, std::vector<Index> widths)
      : activation_(flow.activation), parameterisation_(keys.parameterisation), widths_(std::move(widths)) {
    for (const LayerScale& scale : layer_scales(keys, widths_)) {
      const Index l = std::ssize(layers_), rows = widths_[l + 1];
      const double pace = l + 2 == std::ssize(widths_) ? flow.outer_pace() : flow.inner_pace();
      Layer& layer = layers_.emplace_back(
          Layer{shape_.add({0, rows, widths_[l], scale.multiplier, scale.rate, l, scale.adam_scale}, pace),
                {},
                scale});
      shape_.blocks.push_back({dataset_of(l, "weights"), rows, widths_[l]});
      shape_.numbers_per_row += 3 * rows;
      if (scale.bias == 0) continue;
      layer.biases = shape_.add({0, rows, 1, scale.bias, scale.rate, l, scale.bias_adam_scale}, pace);
      shape_.blocks.push_back({dataset_of(l, "biases"), rows});
    }
    for (std::size_t l = 0; l + 1 < layers_.size(); ++l)
      shape_.hidden_layers.push_back({layers_[l].weights, layers_[l].biases, layers_[l + 1].weights});
    shape_.numbers_per_row += widths_[0];
    shape_.outputs = widths_.back();
    shape_.kernel_parts = std::ssize(layers_);
    shape_.feature_layers = std::ssize(layers_) - 1;
  }

  const Shape& shape() const override { return shape_; }
  std::string outline() const override {
    return fmt::format("a perceptron of widths {}, {}", fmt::join(widths_, "-"), parameterisation_);
  }
  std::vector<std::pair<std::string, Index>> sizes() const override {
    return {
        {"hidden_layers", shape_.feature_layers}, {"outputs", shape_.outputs}, {"weights", shape_.size()}};
  }
  std::unique_ptr<Tape> tape() const override {
    return std::make_unique<PerceptronTape>(layers_, activation_);
  }

  // Each neuron has random numbers of its own, so a wider network begins with a narrower one's.
  Vector draw_start(Index seed) const override {
    Vector start(shape_.size());
    Matrix labels_before;
    for (Index l = 0; l < std::ssize(layers_); ++l) {
      const Layer& layer = layers_[l];
      const bool is_from_labels = layer.scale.is_from_labels;
      Matrix drawn(layer.weights.rows, is_from_labels ? widths_[0] : layer.weights.columns);
      parallel_for(drawn.rows(), product(drawn.size(), 300), [&](Index j) {
        Random random(seed, Purpose::layers, j, l);
        const double bias = random.normal();
        if (layer.biases) start[layer.biases->offset + j] = bias;
        drawn.row(j) = layer.scale.deviation * random.normal_vector(drawn.cols());
      });
      layer.weights.in(start.data()) = is_from_labels ? dense::row_products(drawn, labels_before) : drawn;
      labels_before = std::move(drawn);
    }
    return start;
  }

  double path_norm(const Vector& weights) const override {
    Vector paths = Vector::Ones(widths_[0]);
    for (const Layer& layer : layers_) {
      paths = layer.weights.multiplier * dense::times(layer.weights.in(weights).cwiseAbs(), paths);
      if (layer.biases) paths += layer.biases->multiplier * layer.biases->in(weights).col(0).cwiseAbs();
    }
    return paths.sum();
  }

  void declare(Layout& layout, const std::string& frames) const override {
    const Index count = std::ssize(layers_);
    Matrix constants(3, count);
    std::string before = "component";
    for (Index l = 0; l < count; ++l) {
      const LayerScale& scale = layers_[l].scale;
      constants.col(l) << scale.multiplier, scale.bias, layers_[l].weights.rate;
      const std::string neurons = l + 1 == count ? "output" : fmt::format("neuron_{}", l + 1);
      layout.set_axis(neurons, widths_[l + 1]);
      layout.reserve(dataset_of(l, "weights"), {frames, neurons, before},
                     "The layer's weights W, with a row for each neuron and without the multiplier c");
      if (layers_[l].biases)
        layout.reserve(dataset_of(l, "biases"), {frames, neurons},
                       "The layer's biases b, without the multiplier β");
      before = neurons;
    }
    layout.hold("/network/multipliers", {"part"},
                "Each layer's multiplier c, in h = c W σ(h of the layer before) + β b", constants.row(0));
    layout.hold("/network/bias_multipliers", {"part"}, "Each layer's multiplier β of its biases",
                constants.row(1));
    layout.hold("/network/rates", {"part"},
                "Each layer's rate η, in dW/dt = -η ∂L/∂W - aκW. It includes the factor a, which is "
                "`flow.inner_rate` or "
                "`flow.outer_rate`, or 0 for a frozen layer",
                constants.row(2));
  }

 private:
  Activation activation_;
  std::string parameterisation_;
  std::vector<Index> widths_;
  std::vector<Layer> layers_;
  Shape shape_;
};

}  // namespace

void settle_gain(Config& config) {
  if (!config.network.gain)
    config.network.gain = make_flow(config).activation.is_relu() ? std::numbers::sqrt2 : 1;
}

std::unique_ptr<Network> make_perceptron(Config& config, const Data& data) {
  settle_gain(config);
  Config::Network& keys = config.network;
  if (keys.hidden.empty()) keys.hidden = {static_cast<double>(config.particles.count)};
  std::vector<Index> widths{data.input_dim()};
  for (const double width : keys.hidden) widths.push_back(std::llround(width));
  widths.push_back(data.encoding.outputs());
  if (!keys.unbiased.empty() && std::llround(std::ranges::max(keys.unbiased)) >= std::ssize(widths)) {
    refuse(config, "network.unbiased",
           fmt::format("network.unbiased lists layer {}, and the perceptron has {} layers",
                       std::ranges::max(keys.unbiased), widths.size() - 1));
  }
  return std::make_unique<Perceptron>(keys, make_flow(config), std::move(widths));
}

}  // namespace rhoflow::deep
