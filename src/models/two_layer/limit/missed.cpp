// Two searches for starting neurons that a replicate misses. The balanced ReLU flow uses massless probes,
// which follow exact paths. Any other flow uses tracers: very light particles that are added to a run.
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

// A tracer's mass, as a fraction of its quadrature weight. It must be too light to change the run, but heavy
// enough that its growth saturates. If σ is superlinear, a very light tracer makes the run stiff before it
// saturates, so the fraction is larger.
constexpr double tracer_share = 1e-6, share_beyond_linear = 1e-2;
// Tracers only select candidates, whose effect a second run then measures, so a loose tolerance is enough.
constexpr double tracer_tolerance = 1e-3;

bool is_beyond_linear(const Flow& flow) {
  return degree_of(flow.activation) > 1 + degree_margin;
}

// A quadrature with `density` times the run's particles. To bound its memory, that may fall to 4 times.
Particles denser_start(const ParticleStudy& study, const Problem& problem, Index index, Index density) {
  constexpr Index most_numbers = Index{1} << 22;
  const Index width = problem.start.count();
  const auto fitting =
      static_cast<Index>(std::bit_floor(static_cast<std::size_t>(most_numbers / problem.dim())));
  return study.start(std::clamp(fitting, 4 * width, density * width), index);
}

Probes follow_probes(const ParticleStudy& study, const Problem& problem, const SolverSettings& settings,
                     const Particles& start, Probes::Mode mode) {
  Probes probes(problem, start, mode);
  Trajectory run(study, problem, settings);
  for (const double time : study.curves.times())
    run.advance_to(time,
                   [&](Solver& solver) { probes.follow(solver.particles(), solver.statistics().step); });
  probes.finish(run.solver().particles());
  return probes;
}

Particles missed_by_probes(const ParticleStudy& study, const Problem& problem, const SolverSettings& settings,
                           Index index) {
  // The cheap bound is tried only up to this dimension. Above it the search for max |Φ| is less reliable, and
  // the maximum is so far above Φ at any probe that the bound seldom excludes anything.
  constexpr Index most_bound_dimension = 16;
  const Index density = is_pairwise(problem) ? 16 : 64;
  if (problem.train && problem.dim() <= most_bound_dimension) {
    // The bound depends only on the residual, for which a narrow run is accurate enough.
    constexpr Index enough_for_bound = 256;
    Problem narrow = problem;
    if (problem.start.count() > enough_for_bound) narrow.start = study.start(enough_for_bound, index);
    const Particles start = denser_start(study, narrow, index, density);
    if (follow_probes(study, narrow, settings, start, Probes::Mode::bound).runaways().count() == 0) return {};
  }
  const Particles start = denser_start(study, problem, index, density);
  const auto follow = [&](Probes::Mode mode) { return follow_probes(study, problem, settings, start, mode); };
  const Probes rough = follow(Probes::Mode::rough);
  return rough.has_too_many_runaways() ? follow(Probes::Mode::fine).runaways() : rough.runaways();
}

// Tracers are particles of the run itself, so they work with any flow and any method.
Particles missed_by_tracers(const ParticleStudy& study, const Problem& problem, SolverSettings settings,
                            Index index) {
  Particles tracers = denser_start(study, problem, index, is_pairwise(problem) ? 4 : 8);
  const Index width = problem.start.count(), count = tracers.count();
  Problem with_tracers = problem;
  with_tracers.start = side_by_side(problem.start, tracers);
  const Vector masses = with_tracers.start.mass();
  with_tracers.start.mass().tail(count) *=
      is_beyond_linear(problem.flow) ? share_beyond_linear : tracer_share;

  settings.tolerance = std::max(settings.tolerance, tracer_tolerance);
  Vector peaks = masses.cwiseProduct(path_weights(with_tracers.start));
  Trajectory(study, with_tracers, settings).advance_to(study.curves.times().back(), [&](Solver& solver) {
    peaks = peaks.cwiseMax(masses.cwiseProduct(path_weights(solver.particles())));
  });

  // Keep at most the mass of two of the run's particles. A larger set is one that the run already samples,
  // and would be counted twice.
  Vector ranked = peaks.tail(count);
  std::ranges::sort(ranked, std::greater());
  const double least = std::max(outweighing * peaks.head(width).maxCoeff(), ranked[2 * count / width]);
  std::vector<Index> found;
  for (Index j = 0; j < count; ++j) {
    if (peaks[width + j] > least) {
      found.push_back(j);
    } else {
      tracers.mass()[j] = 0;
    }
  }
  // Thermal noise is drawn by particle index. At T > 0 the other tracers therefore stay, with no mass, so
  // that the chosen ones get the same noise again.
  const std::span<const Index> kept = found;
  if (found.empty() || problem.flow.temperature == 0)
    return {tracers.inner()(kept, Eigen::indexing::all), tracers.outer()(kept), tracers.mass()(kept)};
  return tracers;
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
                               : missed_by_tracers(study, problem, settings, index);
  if (missed.count() == 0) return std::nullopt;
  return side_by_side(problem.start, missed);
}

}  // namespace rhoflow
