#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/state_layout.hpp"
#include "models/deep/hidden_layer.hpp"
#include "models/deep/jet.hpp"
#include "record/sink.hpp"

namespace rhoflow::deep {

/// A forward pass over a panel of rows, kept for the backward pass.
class Tape {
 public:
  /// On input i, the derivative of seed·f by this array is c · left_i ⊗ right_i.
  using Visit = std::function<void(const WeightArray& array, const Jet& left, const Jet& right)>;

  virtual ~Tape() = default;

  /// f, with a row for each output.
  virtual const Jet& forward(const Weights& weights, const Inputs& inputs) = 0;
  /// The same for inputs of the host's.
  const Jet& forward_from(const Weights& weights, const Matrix& inputs) {
    return forward(weights,
                   {weights.engine.place(inputs.data(), inputs.size()).get(), inputs.rows(), inputs.cols()});
  }
  /// Visits every array once. It may be called again with another seed.
  virtual void backward(const Weights& weights, const Jet& seed, const Visit& visit) = 0;

  /// Those of the last forward pass, from 0 to Shape::feature_layers.
  virtual const Panel& features(Index layer) const = 0;
  /// The model's own datasets of a kernel frame, after a forward pass over the kernel points.
  virtual void record(Sink& /*kernel_frame*/) const {}
};

struct Shape {
  std::vector<WeightArray> arrays;  ///< End to end.
  std::vector<Block> blocks;        ///< The same weights, as the file holds them.
  std::vector<HiddenLayer> hidden_layers;
  Index outputs = 1;
  Index kernel_parts = 1, feature_layers = 1;
  Index numbers_per_row = 0;  ///< That a tape keeps.

  Index size() const { return arrays.back().offset + arrays.back().size(); }
  /// The number of hidden neurons.
  Index neurons() const {
    Index count = 0;
    for (const HiddenLayer& layer : hidden_layers) count += layer.width();
    return count;
  }
  /// The places of each particle's weights, for observables and starting laws. The particles are the neurons
  /// of a ResNet, or of a perceptron's first hidden layer. Each has its incoming weights and any bias, and
  /// then its outgoing weights, unless those lead to another hidden layer and so grow in number with the
  /// width.
  using Places = Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Places particle_places() const;
  /// Gives each particle its row.
  void place_particles(const Matrix& particles, Vector& weights) const;

  /// Puts an array after the others, and multiplies its rate by `pace`. Throws InputError long before their
  /// size could overflow.
  WeightArray add(WeightArray array, double pace);
};

/// An architecture: all that sets one deep model apart from another.
class Network {
 public:
  virtual ~Network() = default;

  virtual const Shape& shape() const = 0;
  virtual std::string outline() const = 0;
  virtual std::vector<std::pair<std::string, Index>> sizes() const = 0;

  virtual Vector draw_start(Index seed) const = 0;
  /// The network must outlive it.
  virtual std::unique_ptr<Tape> tape() const = 0;

  /// The sum, over the paths from an input or a bias to an output, of the size of the product of its weights.
  virtual double path_norm(const Vector& weights) const = 0;

  /// The datasets of its blocks, whose first axis is `frames`, and its other datasets.
  virtual void declare(Layout& layout, const std::string& frames) const = 0;
};

}  // namespace rhoflow::deep
