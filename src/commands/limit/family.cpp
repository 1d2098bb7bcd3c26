#include "commands/limit/family.hpp"

#include "commands/limit/replicate_refiner.hpp"
#include "model/own_code.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {

std::unique_ptr<Refiner> Family::refiner(Study& study) const {
  return make_replicate_refiner(study, *this);
}

Index first_place(const Draw& draw) {
  constexpr Index room_for_tracers = 16;
  return room_for_tracers * draw.width * (most_replicates + draw.index) +
         (draw.role == Role::second_half ? draw.width / 2 : 0);
}

Rows rows_of(Role role, Index count) {
  if (role == Role::first_half) return {0, count / 2};
  return role == Role::second_half ? Rows{count / 2, count / 2} : Rows{0, count};
}

Matrix quadrature_of_law(const StartingLaw& law, Index width, Index size, Index seed, Role role) {
  const auto [first, count] = rows_of(role, width);
  return draw_from(law, quadrature_points(width, size, seed)).middleRows(first, count);
}

void shake(VectorSpan weights) {
  Random random(0, Purpose::replicates);
  for (double& weight : weights) weight *= 1 + 2e-15 * (random.uniform() - 0.5);
}

}  // namespace rhoflow
