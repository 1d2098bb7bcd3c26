#include "models/resnet/resnet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/option.hpp"
#include "rhoflow/flow.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// The paths are for pictures, which show few components.
constexpr Index most_components_of_paths = 16;

struct Dimensions {
  Index blocks, particles, state;

  Index block_after(Index feature_layer) const {
    return (feature_layer + 1) * blocks / std::min(blocks, most_feature_layers);
  }
  bool has_paths() const { return state <= most_components_of_paths; }
};

class ResNetTape : public Tape {
 public:
  ResNetTape(const Dimensions& sizes, const Shape& shape, const Activation& activation)
      : sizes_(sizes),
        shape_(shape),
        activation_(activation),
        states_(sizes.blocks + 1),
        hidden_(sizes.blocks),
        gates_(sizes.blocks) {}

  const Jet& forward(const Weights& weights, const Inputs& inputs) override {
    load_inputs(weights.engine, inputs, sizes_.state, states_[0]);
    for (Index l = 0; l < sizes_.blocks; ++l) {
      apply_map(states_[l], weights, inner(l), hidden_[l]);
      activate(activation_, hidden_[l], gates_[l]);
      apply_adjoint(hidden_[l], weights, outer(l), states_[l + 1], {.base = &states_[l]});
    }
    take_last_rows(states_.back(), shape_.outputs, function_);
    return function_;
  }

  // The adjoint equation, from the last depth back to the first.
  void backward(const Weights& weights, const Jet& seed, const Visit& visit) override {
    take_last_rows(seed, sizes_.state, adjoint_);
    for (Index l = sizes_.blocks - 1; l >= 0; --l) {
      visit(outer(l), hidden_[l], adjoint_);
      apply_map(adjoint_, weights, outer(l), delta_, {.gates = &gates_[l]});
      visit(inner(l), delta_, states_[l]);
      if (l > 0) apply_adjoint(delta_, weights, inner(l), adjoint_, {.base = &adjoint_});
    }
  }

  const Panel& features(Index layer) const override { return states_[sizes_.block_after(layer)].value; }

  void record(Sink& kernel_frame) const override {
    if (!sizes_.has_paths()) return;
    Matrix paths(std::ssize(states_), states_[0].value.size());
    for (Index l = 0; l < paths.rows(); ++l) paths.row(l) = states_[l].value.fetch_columns();
    kernel_frame.put("/blocks/paths", numbers_of(paths));
  }

 private:
  const WeightArray& inner(Index block) const { return shape_.arrays[block]; }
  const WeightArray& outer(Index block) const { return shape_.arrays[sizes_.blocks + block]; }

  Dimensions sizes_;
  const Shape& shape_;
  const Activation& activation_;
  std::vector<Jet> states_, hidden_;
  std::vector<Gates> gates_;
  Jet function_, adjoint_, delta_;
};

class ResNet : public Network {
 public:
  ResNet(const Dimensions& sizes, const Data& data, double scale, const Flow& flow)
      : sizes_(sizes), inputs_(data.input_dim()), scale_(scale), activation_(flow.activation) {
    const double count = product(sizes.blocks, sizes.particles);
    for (const Index part : {0, 1}) {
      for (Index l = 0; l < sizes.blocks; ++l)
        shape_.add({0, sizes.particles, sizes.state, part == 0 ? 1 : 1 / count, count, part},
                   part == 0 ? flow.inner_pace() : flow.outer_pace());
      shape_.blocks.push_back(
          {part == 0 ? "/blocks/inner" : "/blocks/outer", sizes.blocks, sizes.particles * sizes.state});
    }
    for (Index l = 0; l < sizes.blocks; ++l)
      shape_.hidden_layers.push_back({shape_.arrays[l], {}, shape_.arrays[sizes.blocks + l], true});
    shape_.outputs = data.encoding.outputs();
    shape_.kernel_parts = 2;
    shape_.feature_layers = std::min(sizes.blocks, most_feature_layers);
    shape_.numbers_per_row = sizes.blocks * (2 * sizes.particles + sizes.state);
  }

  const Shape& shape() const override { return shape_; }
  std::string outline() const override {
    return fmt::format("a ResNet of {} blocks of {} particles in {} dimensions", sizes_.blocks,
                       sizes_.particles, sizes_.state);
  }
  std::vector<std::pair<std::string, Index>> sizes() const override {
    return {{"blocks", sizes_.blocks},
            {"particles", sizes_.particles},
            {"state_dim", sizes_.state},
            {"outputs", shape_.outputs},
            {"weights", shape_.size()}};
  }
  std::unique_ptr<Tape> tape() const override {
    return std::make_unique<ResNetTape>(sizes_, shape_, activation_);
  }

  Vector draw_start(Index seed) const override {
    Vector start(shape_.size());
    const double deviation = scale_ / std::sqrt(sizes_.state);
    parallel_for(std::ssize(shape_.arrays), product(start.size(), 300), [&](Index k) {
      const WeightArray& array = shape_.arrays[k];
      for (Index j = 0; j < array.rows; ++j) {
        Random random(seed, Purpose::layers, j, 2 * (k % sizes_.blocks) + array.part);
        array.in(start.data()).row(j) = deviation * random.normal_vector(array.columns);
      }
    });
    return start;
  }

  double path_norm(const Vector& weights) const override {
    Vector paths = Vector::Zero(sizes_.state);
    paths.head(inputs_).setOnes();
    for (Index l = 0; l < sizes_.blocks; ++l) {
      const WeightArray &inner = shape_.arrays[l], &outer = shape_.arrays[sizes_.blocks + l];
      paths += outer.multiplier * dense::transposed_times(outer.in(weights).cwiseAbs(),
                                                          dense::times(inner.in(weights).cwiseAbs(), paths));
    }
    return paths.tail(shape_.outputs).sum();
  }

  void declare(Layout& layout, const std::string& frames) const override {
    layout.set_axis("block", sizes_.blocks);
    layout.set_axis("neuron_of_block", sizes_.particles);
    layout.set_axis("state", sizes_.state);
    layout.reserve("/blocks/inner", {frames, "block", "neuron_of_block", "state"},
                   "Each particle's inner weights w, in the block z + (1/LM) Σ a σ(w·z)");
    layout.reserve("/blocks/outer", {frames, "block", "neuron_of_block", "state"},
                   "Each particle's outer weights a");
    Vector depths(shape_.feature_layers);
    for (Index k = 0; k < depths.size(); ++k)
      depths[k] = product(sizes_.block_after(k)) / product(sizes_.blocks);
    layout.hold("/features/depth", {"feature_layer"}, "The depth τ whose state is taken as the features",
                depths);
    if (!sizes_.has_paths()) return;
    layout.set_axis("depth", sizes_.blocks + 1);
    layout.hold("/blocks/depth", {"depth"}, "The depth τ, from 0 to 1",
                Vector::LinSpaced(sizes_.blocks + 1, 0, 1));
    layout.reserve("/blocks/paths", {"kernel_frame", "depth", "point", "state"},
                   "The state z(τ) that starts from each kernel point, if it has at most 16 components");
  }

 private:
  Dimensions sizes_;
  Index inputs_;
  double scale_;
  Activation activation_;
  Shape shape_;
};

}  // namespace

std::unique_ptr<Network> make_resnet(Config& config, const Data& data) {
  const Index inputs = data.input_dim(), outputs = data.encoding.outputs();
  const Index state = config.network.state_dim.value_or(inputs + outputs);
  if (state < std::max(inputs, outputs)) {
    refuse(config, "network.state_dim",
           fmt::format("network.state_dim is {}, and the state must hold {} inputs{} and {} outputs", state,
                       inputs, data.encoding.bias ? ", with the bias," : "", outputs));
  }
  config.network.state_dim = state;
  return std::make_unique<ResNet>(Dimensions{config.network.blocks, config.particles.count, state}, data,
                                  config.particles.scale, make_flow(config));
}

}  // namespace rhoflow::deep
