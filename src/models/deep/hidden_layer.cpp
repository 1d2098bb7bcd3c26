#include "models/deep/hidden_layer.hpp"

namespace rhoflow::deep {
namespace {

std::vector<Index> row_of(const WeightArray& array, Index row) {
  std::vector<Index> places(array.columns);
  for (Index k = 0; k < array.columns; ++k) places[k] = array.offset + row * array.columns + k;
  return places;
}

}  // namespace

std::vector<Index> HiddenLayer::incoming(Index neuron) const {
  std::vector<Index> places = row_of(in, neuron);
  if (biases) places.push_back(biases->offset + neuron);
  return places;
}

std::vector<Index> HiddenLayer::outgoing(Index neuron) const {
  if (is_out_transposed) return row_of(out, neuron);
  std::vector<Index> places(out.rows);
  for (Index k = 0; k < out.rows; ++k) places[k] = out.offset + k * out.columns + neuron;
  return places;
}

Balance balance_of(const std::vector<HiddenLayer>& layers, const Vector& weights) {
  Index first = 0;
  for (const HiddenLayer& layer : layers) first += layer.width();
  Balance all{Vector(first), Vector(first)};
  first = 0;
  for (const HiddenLayer& layer : layers) {
    auto incoming = all.incoming.segment(first, layer.width());
    auto outgoing = all.outgoing.segment(first, layer.width());
    incoming = layer.in.in(weights).rowwise().squaredNorm() / layer.in.rate;
    if (layer.biases) incoming += layer.biases->in(weights).col(0).cwiseAbs2() / layer.biases->rate;
    if (layer.is_out_transposed) {
      outgoing = layer.out.in(weights).rowwise().squaredNorm() / layer.out.rate;
    } else {
      outgoing = layer.out.in(weights).colwise().squaredNorm() / layer.out.rate;
    }
    first += layer.width();
  }
  return all;
}

}  // namespace rhoflow::deep
