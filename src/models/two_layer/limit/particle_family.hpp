#pragma once

#include "commands/limit/family.hpp"
#include "models/two_layer/limit/start_law.hpp"
#include "models/two_layer/measure/orbits.hpp"

namespace rhoflow {

/// The two-layer networks of every width that approach one limit. The keys must outlive it.
class ParticleFamily : public Family {
 public:
  const Data& data() const final { return problem_; }
  Curves curves() const override { return {config_, problem_, problem_.scales(), {}}; }
  std::vector<Member> members(const Study& study, const Draw& draw) const override;
  bool has_limit(const std::string& dataset) const override;
  std::unique_ptr<Model> pool(const Study& study, const Draw& whole, Index count) const final;

 protected:
  ParticleFamily(const Config& config, Problem problem)
      : config_(config), problem_(std::move(problem)), law_(config_, problem_) {}

  /// The draw's starting particles; nothing for a probe check that finds no missed neurons.
  virtual std::optional<Particles> start(const Study& study, const Draw& draw) const = 0;
  virtual Problem problem_from(Particles start, const Draw& draw) const = 0;

  const Config& config_;
  const Problem problem_;  ///< Its start gives only the dimension.
  const StartLaw law_;
};

/// Whether a run's cost grows with the square of its width.
bool is_pairwise(const Problem& problem);

/// The family whose particles are single neurons.
std::unique_ptr<LimitMethod> make_neuron_family(const Config& config, Problem problem);

/// The Gibbs state at a temperature, on quadratures. Throws InputError if there is none.
std::unique_ptr<LimitMethod> make_gibbs_family(const Config& config, Problem problem);

/// Whether the keys keep the symmetry of the population.
bool may_use_orbits(const Config& config);
/// For `limit.symmetry = false`. Throws InputError if a pilot run on these orbits shows that the flow
/// amplifies neurons too rare for networks of the first width to contain.
void refuse_missed_tails(const Config& config, const Problem& problem, Orbits orbits);
/// The family whose particles are these orbits.
std::unique_ptr<LimitMethod> make_orbit_family(const Config& config, Problem problem, Orbits orbits);

}  // namespace rhoflow
