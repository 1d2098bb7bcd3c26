#include "models/perceptron/affine_layers.hpp"

#include <fmt/format.h>

#include "data/encoding.hpp"

namespace rhoflow::deep {
namespace {

std::vector<AffineLayer> in_flow_units(const RunFile& file, const Vector& weights) {
  const Vector multipliers = file.values("/network/multipliers"),
               of_biases = file.values("/network/bias_multipliers");
  std::vector<AffineLayer> layers;
  Index offset = 0;
  for (Index l = 0; l < multipliers.size(); ++l) {
    const std::string dataset = fmt::format("/layers/{}/weights", l + 1);
    const std::vector<Index> shape = file.shape(dataset);
    if (shape.size() != 3 || of_biases.size() != multipliers.size()) file.damaged(dataset);
    const Index rows = shape[1], size = rows * shape[2], biases = of_biases[l] != 0 ? rows : 0;
    if (offset + size + biases > weights.size()) file.damaged(dataset);
    layers.push_back({multipliers[l] * MatrixView(weights.data() + offset, rows, shape[2]),
                      of_biases[l] * weights.segment(offset + size, biases)});
    offset += size + biases;
  }
  if (offset != weights.size()) file.damaged("/network/multipliers");
  return layers;
}

void give_bias(AffineLayer& layer) {
  if (layer.bias.size() == 0) layer.bias.setZero(layer.weights.rows());
}

void fold_inputs(const Encoding& encoding, AffineLayer& first) {
  const Index inputs = encoding.scale.size();
  if (encoding.bias || !encoding.shift.isZero(0)) give_bias(first);
  if (encoding.bias) first.bias += first.weights.col(inputs);
  first.weights =
      Matrix(first.weights.leftCols(inputs).array().rowwise() / encoding.scale.transpose().array());
  if (first.bias.size() > 0) first.bias -= first.weights * encoding.shift;
}

void fold_targets(const Encoding& encoding, AffineLayer& last) {
  const std::vector<Encoding::Target> targets = all_targets(encoding);
  for (Index k = 0; k < encoding.outputs(); ++k) {
    last.weights.row(k) *= targets[k].scale;
    if (targets[k].shift != 0) give_bias(last);
  }
  if (last.bias.size() > 0) last.bias = encoding.decode_targets(last.bias);
}

}  // namespace

std::vector<AffineLayer> affine_layers(const RunFile& file, const Encoding& encoding, const Vector& weights) {
  std::vector<AffineLayer> layers = in_flow_units(file, weights);
  fold_inputs(encoding, layers.front());
  fold_targets(encoding, layers.back());
  if (layers.back().bias.size() > 0 && file.values("/network/bias_multipliers").isZero(0)) {
    for (AffineLayer& layer : layers) give_bias(layer);
  }
  return layers;
}

}  // namespace rhoflow::deep
