#include <cmath>

#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

Scales Problem::scales() const {
  const auto rms = [](const auto& rows) { return rows.norm() / std::sqrt(rows.rows()); };
  Scales scales{.pace = flow.pace()};
  scales.input = train ? rms(train->inputs) : std::sqrt(dim());
  scales.target = train ? rms(train->targets) : std::sqrt(target_mean_square(*this) + noise * noise);
  // If the target is 0, the size of the initial f is used in its place.
  if (scales.target == 0) {
    scales.target = train ? rms(network(start, train->inputs, flow.activation))
                          : std::sqrt(population_mean_square(*this, joined(start)));
    // What is left of a paired start is rounding.
    if (scales.target < 1e-12 * second_moment(start) * scales.input) scales.target = 0;
  }
  if (scales.target == 0) scales.target = 1;
  if (scales.input == 0) scales.input = 1;
  return scales;
}

}  // namespace rhoflow
