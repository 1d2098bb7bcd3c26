#include "models/two_layer/limit/particle_family.hpp"

#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/model.hpp"

namespace rhoflow {

std::vector<Family::Member> ParticleFamily::members(const Study& study, const Draw& draw) const {
  std::vector<Member> members;
  std::optional<Particles> drawn = start(study, draw);
  if (!drawn) return members;
  Particles particles = law_.with_radii(*drawn);
  if (draw.role == Role::time_check) shake({particles.weights().data(), particles.weights().size()});
  members.push_back({as_model(std::make_shared<const Problem>(problem_from(std::move(particles), draw)))});
  return members;
}

// On the population, the projection gap needs an m × m matrix, which only narrow runs could afford.
bool ParticleFamily::has_limit(const std::string& dataset) const {
  return !problem_.is_population() || dataset != "/stationarity/projection_gap";
}

std::unique_ptr<Model> ParticleFamily::pool(const Study& study, const Draw& whole, Index count) const {
  Particles pooled;
  for (Index index = 0; index < count; ++index) {
    const Particles own = law_.with_radii(start(study, {whole.width, whole.tolerance, index}).value());
    if (index == 0) pooled = Particles(count * own.count(), own.dim());
    pooled.inner().middleRows(index * own.count(), own.count()) = own.inner();
    pooled.outer().segment(index * own.count(), own.count()) = own.outer();
    pooled.mass().segment(index * own.count(), own.count()) = own.mass() / count;
  }
  return as_model(std::make_shared<const Problem>(problem_from(std::move(pooled), whole)));
}

bool is_pairwise(const Problem& problem) {
  if (!problem.is_population()) return false;
  return !(problem.dim() == 2 && !problem.encoding.bias && has_relu_fields(problem));
}

}  // namespace rhoflow
