#include "models/deep/network.hpp"

#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {

WeightArray Shape::add(WeightArray array, double pace) {
  // No machine holds this many, and a thousand times as many still fit in an Index.
  constexpr double most_weights = 1e15;
  array.offset = arrays.empty() ? 0 : size();
  const double weights = product(array.offset) + product(array.rows, array.columns);
  if (weights > most_weights)
    require_memory(weights * sizeof(double), "just a part of the network", "make it smaller");
  array.pace = pace;
  array.rate *= pace;
  return arrays.emplace_back(array);
}

Shape::Places Shape::particle_places() const {
  std::vector<std::vector<Index>> rows;
  for (const HiddenLayer& layer : hidden_layers) {
    for (Index j = 0; layer.in.part == 0 && j < layer.width(); ++j) {
      std::vector<Index>& row = rows.emplace_back(layer.incoming(j));
      if (layer.out.part + 1 == kernel_parts) std::ranges::copy(layer.outgoing(j), std::back_inserter(row));
    }
  }
  Places places(rows.size(), rows.front().size());
  for (Index j = 0; j < places.rows(); ++j) std::ranges::copy(rows[j], places.row(j).begin());
  return places;
}

void Shape::place_particles(const Matrix& particles, Vector& weights) const {
  const Places places = particle_places();
  for (Index j = 0; j < places.rows(); ++j) weights(places.row(j)) = particles.row(j);
}

}  // namespace rhoflow::deep
