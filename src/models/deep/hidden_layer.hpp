#pragma once

#include <optional>
#include <vector>

#include "models/deep/weights.hpp"

namespace rhoflow::deep {

/// For each hidden neuron, the sum of W²/η over its incoming weights, and over its outgoing ones.
struct Balance {
  Vector incoming, outgoing;
};

/// Neurons that take the same inputs. Each has a row of `in`, a bias if there are any, and a column of `out`.
struct HiddenLayer {
  WeightArray in;
  std::optional<WeightArray> biases;
  WeightArray out;
  bool is_out_transposed = false;  ///< Each has a row of `out` instead.

  Index width() const { return in.rows; }
  /// The places of a neuron's weights among the network's. The bias comes last.
  std::vector<Index> incoming(Index neuron) const;
  std::vector<Index> outgoing(Index neuron) const;
};

/// Of the neurons of each layer in turn.
Balance balance_of(const std::vector<HiddenLayer>& layers, const Vector& weights);

}  // namespace rhoflow::deep
