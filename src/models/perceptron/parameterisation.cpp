// docs/deep.md has this as a table. Where a rate grows with the width, the biases' multiplier is the largest
// with which their part of K stays finite.
//
// Adam moves each entry of W by about s, with signs that follow the layer's inputs, so h moves by c s times
// the fan-in. The s that makes this independent of the widths is also the size of W's velocity in the flow.
#include "models/perceptron/parameterisation.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace rhoflow::deep {
namespace {

struct LayerPlace {
  const Config::Network& keys;
  double fan_in, fan_out, last_hidden;
  bool is_first, is_last;

  double gain() const { return keys.gain.value(); }
};

LayerScale standard(const LayerPlace& layer) {
  return {.deviation = layer.gain() / std::sqrt(layer.fan_in), .bias = layer.keys.bias};
}

LayerScale ntk(const LayerPlace& layer) {
  return {.multiplier = layer.gain() / std::sqrt(layer.fan_in), .bias = layer.keys.bias};
}

LayerScale maximal_update(const LayerPlace& layer) {
  LayerScale scale = ntk(layer);
  scale.rate = layer.keys.richness * layer.keys.richness * layer.last_hidden;
  scale.adam_scale = scale.bias_adam_scale = layer.keys.richness;
  if (!layer.is_first && !layer.is_last) scale.adam_scale /= std::sqrt(layer.fan_in);
  if (!layer.is_last) return scale;
  scale.bias_adam_scale = std::sqrt(scale.rate);
  scale.multiplier /= std::sqrt(scale.rate);
  scale.bias /= std::sqrt(scale.rate);
  return scale;
}

LayerScale mean_field(const LayerPlace& layer) {
  const double mean_of = layer.is_first ? 1 : layer.fan_in;
  return {.multiplier = 1 / mean_of,
          .rate = mean_of * (layer.is_last ? 1 : layer.fan_out),
          .bias = layer.keys.bias / std::sqrt(mean_of),
          .bias_adam_scale = std::sqrt(mean_of),
          .is_from_labels = !layer.is_first && !layer.is_last};
}

}  // namespace

std::vector<LayerScale> layer_scales(const Config::Network& keys, const std::vector<Index>& widths) {
  static const std::map<std::string, LayerScale (*)(const LayerPlace&)> rules{
      {"standard", standard}, {"ntk", ntk}, {"maximal-update", maximal_update}, {"mean-field", mean_field}};
  const auto width = [&](std::size_t layer) { return static_cast<double>(widths[layer]); };
  std::vector<LayerScale> scales;
  for (std::size_t l = 1; l < widths.size(); ++l) {
    scales.push_back(rules.at(keys.parameterisation)(
        {keys, width(l - 1), width(l), width(widths.size() - 2), l == 1, l + 1 == widths.size()}));
    if (std::ranges::count(keys.unbiased, static_cast<double>(l)) > 0) scales.back().bias = 0;
  }
  return scales;
}

}  // namespace rhoflow::deep
