#include "models/deep/network.hpp"

#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {

WeightArray Shape::add(WeightArray array) {
  // No machine holds this many, and a thousand times as many still fit in an Index.
  constexpr double most_weights = 1e15;
  array.offset = arrays.empty() ? 0 : size();
  const double weights = product(array.offset) + product(array.rows, array.columns);
  if (weights > most_weights)
    require_memory(weights * sizeof(double), "just a part of the network", "make it smaller");
  return arrays.emplace_back(array);
}

}  // namespace rhoflow::deep
