// Two searches for what a run misses: probes where ReLU's own paths apply, and passengers in any other flow.
#include "models/two_layer/limit/missed.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "commands/limit/existence.hpp"
#include "config/conflicts.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/limit/probes.hpp"
#include "models/two_layer/limit/study.hpp"
#include "models/two_layer/limit/trajectory.hpp"
#include "models/two_layer/measure/side_by_side.hpp"

namespace rhoflow {
namespace {

// A passenger has this share of its own mass: too little to change the run, and enough that its growth ends.
// If σ grows faster than z, one that is so light makes the run far stiffer before it does.
constexpr double passenger_share = 1e-6, share_beyond_linear = 1e-2;
// Passengers only nominate.
constexpr double passenger_tolerance = 1e-3;

bool is_beyond_linear(const Flow& flow) {
  return degree_of(flow.activation) > 1 + degree_margin;
}

// `density` times as many as the run has, or fewer if they would not fit in memory.
Particles denser_start(const ParticleStudy& study, const Problem& problem, Index index, Index density) {
  constexpr Index most_numbers = Index{1} << 22;
  const Index width = problem.start.count();
  const auto fitting =
      static_cast<Index>(std::bit_floor(static_cast<std::size_t>(most_numbers / problem.dim())));
  return study.start(std::clamp(fitting, 4 * width, density * width), index);
}

Probes follow_probes(const ParticleStudy& study, const Problem& problem, const SolverSettings& settings,
                     const Particles& start, Probes::Pace pace) {
  Probes probes(problem, start, pace);
  Trajectory run(study, problem, settings);
  for (const double time : study.curves.times())
    run.advance_to(time,
                   [&](Solver& solver) { probes.follow(solver.particles(), solver.statistics().step); });
  probes.finish(run.solver().particles());
  return probes;
}

Particles missed_by_probes(const ParticleStudy& study, const Problem& problem, const SolverSettings& settings,
                           Index index) {
  // In more dimensions the search for a summit is less sure, and the summit is far above any probe.
  constexpr Index most_ceiling_dimension = 16;
  const Index density = is_pairwise(problem) ? 16 : 64;
  if (problem.train && problem.dim() <= most_ceiling_dimension) {
    // The ceiling is a bound on growth, which a narrow run shows as well.
    constexpr Index enough_for_ceiling = 256;
    Problem narrow = problem;
    if (problem.start.count() > enough_for_ceiling) narrow.start = study.start(enough_for_ceiling, index);
    const Particles start = denser_start(study, narrow, index, density);
    if (follow_probes(study, narrow, settings, start, Probes::Pace::ceiling).runaways().count() == 0)
      return {};
  }
  const Particles start = denser_start(study, problem, index, density);
  const auto follow = [&](Probes::Pace pace) { return follow_probes(study, problem, settings, start, pace); };
  const Probes rough = follow(Probes::Pace::rough);
  return rough.are_a_crowd() ? follow(Probes::Pace::fine).runaways() : rough.runaways();
}

// Passengers are nearly massless particles of the run itself, so they move as any method moves particles.
Particles missed_by_passengers(const ParticleStudy& study, const Problem& problem, SolverSettings settings,
                               Index index) {
  Particles passengers = denser_start(study, problem, index, is_pairwise(problem) ? 4 : 8);
  const Index width = problem.start.count(), count = passengers.count();
  Problem laden = problem;
  laden.start = side_by_side(problem.start, passengers);
  const Vector masses = laden.start.mass();
  laden.start.mass().tail(count) *= is_beyond_linear(problem.flow) ? share_beyond_linear : passenger_share;

  settings.tolerance = std::max(settings.tolerance, passenger_tolerance);
  Vector peaks = masses.cwiseProduct(path_weights(laden.start));
  Trajectory(study, laden, settings).advance_to(study.curves.times().back(), [&](Solver& solver) {
    peaks = peaks.cwiseMax(masses.cwiseProduct(path_weights(solver.particles())));
  });

  // More than two particles' worth would count the run's own particles twice.
  Vector ranked = peaks.tail(count);
  std::ranges::sort(ranked, std::greater());
  const double least = std::max(outweighing * peaks.head(width).maxCoeff(), ranked[2 * count / width]);
  std::vector<Index> found;
  for (Index j = 0; j < count; ++j) {
    if (peaks[width + j] > least) {
      found.push_back(j);
    } else {
      passengers.mass()[j] = 0;
    }
  }
  // Thermal noise goes by a particle's place, so the others then keep theirs, with no mass.
  const std::span<const Index> kept = found;
  if (found.empty() || problem.flow.temperature == 0)
    return {passengers.inner()(kept, Eigen::indexing::all), passengers.outer()(kept),
            passengers.mass()(kept)};
  return passengers;
}

bool probes_apply(const Config& config, const Flow& flow) {
  return flow.activation.is_relu() && starts_balanced(config) && !config.has_fixed_step() && !flow.spherical;
}

}  // namespace

std::optional<Particles> with_missed_starts(const ParticleStudy& study, const Problem& problem,
                                            const SolverSettings& settings, Index index) {
  const Flow& flow = problem.flow;
  // With a layer frozen nothing grows exponentially, unless σ grows faster than z.
  if (!flow.trains_inner || (!flow.trains_outer && !is_beyond_linear(flow))) return std::nullopt;
  const Particles missed = probes_apply(study.config, flow)
                               ? missed_by_probes(study, problem, settings, index)
                               : missed_by_passengers(study, problem, settings, index);
  if (missed.count() == 0) return std::nullopt;
  return side_by_side(problem.start, missed);
}

}  // namespace rhoflow
