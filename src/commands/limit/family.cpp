#include "commands/limit/family.hpp"

#include "commands/limit/replicate_refiner.hpp"
#include "support/random.hpp"

namespace rhoflow {

std::unique_ptr<Refiner> Family::refiner(Study& study) const {
  return make_replicate_refiner(study, *this);
}

void shake(VectorSpan weights) {
  Random random(0, Purpose::replicates);
  for (double& weight : weights) weight *= 1 + 2e-15 * (random.uniform() - 0.5);
}

}  // namespace rhoflow
