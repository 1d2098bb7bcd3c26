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

  /// Nothing for a probe check that finds nothing.
  virtual std::optional<Particles> start(const Study& study, const Draw& draw) const = 0;
  virtual Problem problem_from(Particles start, const Draw& draw) const = 0;

  const Config& config_;
  const Problem problem_;  ///< Its start gives only the dimension.
  const StartLaw law_;
};

/// Whether a run's cost grows with the square of its width.
bool is_pairwise(const Problem& problem);

/// Particles that are single neurons.
std::unique_ptr<Approach> make_neuron_family(const Config& config, Problem problem);

/// The Gibbs state at a temperature, on quadratures. Throws InputError if there is none.
std::unique_ptr<Approach> make_gibbs_family(const Config& config, Problem problem);

/// Whether the keys keep the symmetry of the population.
bool may_use_orbits(const Config& config);
/// Throws InputError if these orbits show that the first networks of neurons would miss what the limit
/// learns.
void refuse_blind_neurons(const Config& config, const Problem& problem, Orbits orbits);
/// Particles that are these orbits.
std::unique_ptr<Approach> make_orbit_family(const Config& config, Problem problem, Orbits orbits);

}  // namespace rhoflow
