#pragma once

#include <vector>

#include "rhoflow/config.hpp"

namespace rhoflow::deep {

/// How one layer, h = c W a + β b, starts and moves.
struct LayerScale {
  double deviation = 1;   ///< Of the entries of W at the start.
  double multiplier = 1;  ///< c
  double rate = 1;        ///< η, of W and b alike.
  double bias = 0;        ///< β
  /// The factor s on Adam's steps, for W and for b.
  double adam_scale = 1, bias_adam_scale = 1;
  /// W starts as the products of the labels of the neurons that it joins, and not at random.
  bool is_from_labels = false;
};

/// `widths` runs from the inputs to the outputs. `network.gain` must be settled.
std::vector<LayerScale> layer_scales(const Config::Network& keys, const std::vector<Index>& widths);

}  // namespace rhoflow::deep
