// The limit of two layers on the population, from particles that are orbits.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "commands/limit/runner.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "data/formula_target.hpp"
#include "models/two_layer/analysis/orbit_kernels.hpp"
#include "models/two_layer/limit/orbit_start.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/limit/probes.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/model.hpp"
#include "support/cancel.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Each particle's share of Σ μ |θ| |Θ|.
Vector shares_of(const Particles& particles) {
  const Vector weights = particles.mass().cwiseProduct(path_weights(particles));
  return weights.sum() > 0 ? Vector(weights / weights.sum()) : weights;
}

// The mass fraction of the largest neurons, by |θ| |Θ|, that together carry a quarter of Σ μ |θ| |Θ|.
double rarity_of(const Particles& particles) {
  const Vector sizes = path_weights(particles), shares = shares_of(particles);
  std::vector<Index> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index j) { return sizes[j]; });
  double carried = 0, mass = 0;
  for (auto next = order.begin(); next != order.end() && carried < 0.25; ++next) {
    carried += shares[*next];
    mass += particles.mass()[*next];
  }
  return mass / particles.mass().sum();
}

class OrbitFamily : public ParticleFamily {
 public:
  OrbitFamily(const Config& config, Problem problem, Orbits orbits)
      : ParticleFamily(config, std::move(problem)),
        orbits_(std::move(orbits)),
        start_(config_, law_, orbits_) {
    const auto rays = start_.rays();
    if (!rays) return;
    Vector peaks = Vector::Zero(rays->start.count());
    for (const Vector& weights : run_of(*rays)) {
      const Particles particles = particles_of(rays->start.with(weights));
      peaks = peaks.cwiseMax(shares_of(particles));
      rarity_ = std::min(rarity_, rarity_of(particles));
    }
    start_.reach(*rays, peaks);
  }

  double rarity() const { return rarity_; }

  Curves curves() const override { return {config_, problem_, scales(), {}}; }

  Scaling scaling(double accuracy) const override {
    const Index coordinates = start_.coordinates();
    // The field's quadratures and series are cut at the tolerance, so even a rough limit keeps it below this.
    constexpr double loosest_tolerance = 3e-4;
    const bool is_fast = start_.uses_lattice();
    return {.least_width = coordinates == 0 ? 4 : 16 * start_.components(),
            .first_width = coordinates == 0 ? 4 : Index{16} << std::min<Index>(coordinates, 3),
            .replicates = is_fast ? 4 : 0,
            .first_tolerance = std::min(loosest_tolerance, accuracy / 20),
            .check_tightness = law_.check_tightness(scales()),
            .rate_of_scatter =
                is_fast ? 4 / std::max(product(coordinates), 1.0) : 0.25 + rate_of_quadrature(coordinates),
            .is_spectral = is_fast,
            .cost_of_doubling = orbits_.cube ? 2.0 : 4.0,
            .fall_of_bias = is_fast ? 4.0 : 2.0,
            .has_rank_of_width = false,
            .kernel_precision =
                orbits_.is_dimension_free() ? 10 * precision_of_kernel_terms : precision_of_kernel_series};
  }

  // Allows, for each orbit, a few copies of its values at the cube's corners, or of its quadrature nodes and
  // series.
  bool fit(const LimitLevel& level, Index runs, const Communicator& ranks) const override {
    const Index each = orbits_.cube ? 16 * orbits_.cube->size() : 8192;
    return product(runs, level.width, each, sizeof(double), ranks.neighbours()) <= memory_bytes();
  }

  // The datasets left out depend on the coordinate axes, or count single neurons.
  bool has_limit(const std::string& dataset) const override {
    return ParticleFamily::has_limit(dataset) && dataset != "/representation/barron_norm" &&
           dataset != "/representation/path_norm" && dataset != "/representation/directions";
  }

  void declare_pool(Layout& layout, const Draw& whole) const override {
    declare_orbits(layout, orbits_, precision_of(whole));
  }

  std::vector<std::string> remarks(const Model* pool, const std::vector<Vector>& frames) const override {
    const Index k = orbits_.signals();
    std::vector<std::string> remarks{fmt::format(
        "By symmetry, each particle is an orbit of neurons: the target depends on {} direction{} of {}.", k,
        k == 1 ? "" : "s",
        orbits_.is_dimension_free() ? "infinitely many" : fmt::to_string(orbits_.basis.cols()))};
    if (problem_.formula && problem_.formula->series().tail > 0) {
      remarks.push_back(
          fmt::format("The formula's Hermite series has a tail of {:.2g} of its rms; the bars include "
                      "what that can do.",
                      problem_.formula->series().tail));
    }
    if (pool == nullptr) return remarks;
    const Particles& start = problem_of(*pool).start;
    if (auto remark = orbits_.is_dimension_free() ? unlearnt(start, frames) : width_needed(start, frames))
      remarks.push_back(std::move(*remark));
    return remarks;
  }

 private:
  // Those of a finite network, unless the dimension is infinite, at a cost that does not depend on it.
  Scales scales() const {
    Scales scales = problem_from(start_.quadrature({16}, 0), {16}).scales();
    if (!orbits_.is_dimension_free()) scales.input = std::sqrt(problem_.dim());
    return scales;
  }

  std::optional<Particles> start(const Study& study, const Draw& draw) const override {
    // The start already places nodes in its tails, so there is nothing for probes to find.
    if (draw.role == Role::probe_check) return std::nullopt;
    return start_.quadrature(draw, study.seed_of(draw.width, draw.index));
  }

  // The precision of the field's averages over an orbit. It follows the tolerance, so that the time check
  // measures its error too. With fixed steps there is no tolerance, and it follows the width. A run to rest
  // needs the field's error far below its threshold.
  double precision_of(const Draw& draw) const {
    double precision = config_.has_fixed_step() ? 1e-3 / product(draw.width, draw.width, 16) : draw.tolerance;
    if (config_.until_stationary())
      precision = std::min(precision, 1e-4 * config_.solver.stationary_tolerance);
    return std::clamp(precision / (draw.role == Role::time_check ? checking_tightness : 1), 1e-14, 1e-4);
  }

  Problem problem_from(Particles start, const Draw& draw) const override {
    Orbits orbits = orbits_;
    orbits.precision = precision_of(draw);
    orbits.is_check = draw.role == Role::time_check;
    return problem_of_orbits(std::move(orbits), std::move(start), problem_.flow);
  }

  // The pilot run of the rays. It only decides where nodes are placed, and the quadrature is unbiased
  // wherever they are, so a loose tolerance is enough.
  std::vector<Vector> run_of(const OrbitStart::Rays& rays) const {
    constexpr double tolerance = 1e-4;
    const Draw draw{rays.start.count(), tolerance};
    const Problem problem = problem_from(rays.start, draw);
    Config keys = keys_of(config_, draw, 1);
    std::vector<double> times = curves().times();
    if (config_.until_stationary()) {
      constexpr double long_time = 1e4;
      keys.solver.until = long_time / problem.scales().rate();
      std::erase_if(times, [&](double time) { return time >= keys.solver.until; });
      times.push_back(keys.solver.until);
    }
    const Stopwatch clock;
    try {
      const auto check_time = [&] {
        if (clock.seconds() > config_.limit.max_seconds) throw SolverFailure("the time is up");
      };
      return follow(*as_model(problem), keys, times, check_time).weights;
    } catch (const SolverFailure&) {
      // The replicates will fail in the same way, and report it.
      return {};
    }
  }

  std::optional<std::string> width_needed(const Particles& start, const std::vector<Vector>& frames) const {
    constexpr double enough_neurons = 10, enormous = 1e5;
    double rarest = 1;
    for (const Vector& weights : frames)
      rarest = std::min(rarest, rarity_of(particles_of(start.with(weights))));
    if (!(rarest > 0 && enough_neurons / rarest >= enormous)) return std::nullopt;
    return fmt::format(
        "A quarter of the weight comes to lie on one neuron in {:.1g}, so a finite network needs a width of "
        "roughly "
        "{:.1g} to follow this limit.",
        1 / rarest, enough_neurons / rarest);
  }

  std::optional<std::string> unlearnt(const Particles& start, const std::vector<Vector>& frames) const {
    const Particles last = particles_of(start.with(frames.back()));
    std::vector<std::string> names;
    for (Index c = 0; c < orbits_.signals(); ++c) {
      Index column = 0;
      orbits_.basis.row(c).cwiseAbs().maxCoeff(&column);
      if (last.inner().col(c).isZero(0)) names.push_back(problem_.encoding.columns[column]);
    }
    if (names.empty() || config_.solver.until == 0 || !problem_.flow.trains_inner) return std::nullopt;
    return fmt::format(
        "No neuron ever gains weight on {}. With infinitely many inputs every weight starts at 0, and the "
        "pull on "
        "these stays 0: they have no linear part in the target, nor a product with learnt inputs that σ can "
        "see. At a "
        "finite data.dim they may escape, in a time that grows with the dimension.",
        fmt::join(names, ", "));
  }

  Orbits orbits_;
  OrbitStart start_;
  double rarity_ = 1;  ///< The least rarity_of() in the pilot run.
};

}  // namespace

// Minibatches, noise, Adam's moments and the path norm break the rotational symmetry. The linearised flow and
// the sharpness need the Hessian in all directions. The caller's own starting law or observables need not be
// symmetric; but in infinite dimension, observables can only be given orbits.
bool may_use_orbits(const Config& config) {
  const Method& method = method_named(config.solver.method);
  if (has_own_start(config) || (!config.own.observables.empty() && config.data.dim != infinite_dimension))
    return false;
  return config.is_population() && config.particles.init != "teacher" && config.flow.temperature == 0 &&
         config.flow.path_penalty == 0 && !method.takes_batches && !method.solves_density &&
         !config.output.linearised && !config.output.sharpness;
}

// A level's replicates and their denser probes are taken to sample about 64 times `limit.first_width`
// neurons. They would miss a rarer set.
void refuse_missed_tails(const Config& config, const Problem& problem, Orbits orbits) {
  constexpr double reach_of_replicates = 64;
  const double one_in = 1 / OrbitFamily(config, problem, std::move(orbits)).rarity();
  if (one_in <= reach_of_replicates * product(config.limit.first_width)) return;
  refuse(
      config, "limit.symmetry",
      fmt::format("the flow amplifies about one neuron in {:.1g}, which networks of width {} would all miss; "
                  "leave limit.symmetry true, or raise limit.first_width towards that",
                  one_in, config.limit.first_width));
}

std::unique_ptr<LimitMethod> make_orbit_family(const Config& config, Problem problem, Orbits orbits) {
  return std::make_unique<OrbitFamily>(config, std::move(problem), std::move(orbits));
}

}  // namespace rhoflow
