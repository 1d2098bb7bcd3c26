// The limit at rest at a temperature. Each replicate is the Gibbs state on a quadrature of its own.
#include <fmt/format.h>

#include <map>
#include <mutex>

#include "activation/activation.hpp"
#include "commands/limit/existence.hpp"
#include "config/option.hpp"
#include "models/two_layer/limit/gibbs_state.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/optimum/sphere_potential.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The nodes of the solves that fit the proposal. More find a narrower law, and delay the first level.
constexpr Index pilot_nodes = 8192;
// No proposal is fitted if the plain quadrature's efficiency is at least this. Fitting costs several pilot
// solves, and a lower efficiency needs proportionally more nodes in every replicate.
constexpr double good_efficiency = 0.25;

// The effective sample size (Σ w)²/Σ w², as a fraction of the nodes.
double efficiency_of(const Vector& importance) {
  return std::pow(importance.sum(), 2) / importance.squaredNorm() / product(importance.size());
}

// The homogeneous function that σ tends to far from 0. It vanishes for a bounded σ.
Slopes slopes_at_infinity(const Activation& activation) {
  if (activation.is_homogeneous()) return slopes_of(activation);
  if (degree_of(activation) < 1 - degree_margin) return {0, 0};
  const double far = farthest_height(activation) / 2;
  const Matrix values = activations(activation, Matrix{{far}, {-far}}, Matrix{{1}}) / far;
  return {(values(0) - values(1)) / 2, (values(0) + values(1)) / 2};
}

class GibbsFamily : public ParticleFamily {
 public:
  GibbsFamily(const Config& config, Problem problem)
      : ParticleFamily(config, std::move(problem)),
        copies_(GibbsState::particles_per_node(problem_.flow.activation)),
        proposal_(problem_.dim(), problem_.flow.activation.is_homogeneous()),
        pilot_{Vector::Zero(problem_.train->size())} {
    if (problem_.flow.weight_decay == 0) {
      refuse(config, "flow.weight_decay",
             "there is no Gibbs state without flow.weight_decay: nothing then confines the weights, and "
             "noise spreads them for ever");
    }
    if (const double degree = degree_of(problem_.flow.activation); degree > 1 + degree_margin) {
      refuse(config, "flow.activation",
             fmt::format("there is no Gibbs state: flow.activation grows as |z|^{:.3g}, so θ Φ(Θ) outgrows "
                         "weight decay, and the law cannot be normalised",
                         degree));
    }
    require_memory(product(4, thread_count(), pilot_.function.size(), pilot_.function.size(), sizeof(double)),
                   "Newton's method for the Gibbs state", "use fewer rows");
    try {
      fit_proposal();
    } catch (const SolverFailure& failure) {
      refuse(config, "flow.temperature", failure.what());
    }
  }

  Curves curves() const override {
    Curves curves = ParticleFamily::curves();
    curves.parts().add({"free_energy",
                        {"/limit/free_energy"},
                        "The free energy J + T ∫ ρ log ρ of a Gibbs state",
                        {"time"},
                        {1}});
    return curves;
  }

  // The integrand is continuous, unlike a flow's gates, so Sobol points gain twice as much over the Monte
  // Carlo rate ½ as they do for a flow.
  Scaling scaling(double /*accuracy*/) const override {
    const Index coordinates = problem_.dim() - (problem_.flow.activation.is_homogeneous() ? 1 : 0);
    return {.least_width = copies_ * Proposal::fewest_nodes,
            .first_width = copies_ * pilot_nodes / 8,
            .rate_of_scatter = std::min(2 * rate_of_quadrature(coordinates) - 0.5, 1.5),
            .fall_of_bias = 2};
  }

  bool fit(const LimitLevel& level, Index runs, const Communicator& ranks) const override {
    return product(runs, level.width, 8 * problem_.dim() + 64, sizeof(double), ranks.neighbours()) <=
           memory_bytes() / 2;
  }

  std::vector<Member> members(const Study& study, const Draw& draw) const override {
    std::vector<Member> all = ParticleFamily::members(study, draw);
    const std::lock_guard lock(mutex_);
    for (Member& member : all) member.records = {{"/limit/free_energy", solved_.at(draw).second}};
    return all;
  }

  // Datasets that compare with the initial weights have no meaning for a Gibbs state.
  bool has_limit(const std::string& dataset) const override {
    return !dataset.starts_with("/representation/") || dataset.starts_with("/representation/alignment");
  }

  std::vector<std::string> remarks(const Model* /*pool*/,
                                   const std::vector<Vector>& /*frames*/) const override {
    std::vector<std::string> all{
        fmt::format("This is the Gibbs state at T = {:g}, which depends on neither the start nor the step.",
                    problem_.flow.temperature)};
    if (peak_ >= 1) {
      all.emplace_back(
          "Its largest |Φ| is too near κ to tell from it, so part of f rests on very few and large neurons.");
    } else if (peak_ > 0) {
      all.push_back(
          fmt::format("It needs |Φ| < κ, and the largest found is under κ by {:.1g} of it.", 1 - peak_));
    }
    return all;
  }

 private:
  // Solves on new nodes from the present proposal, starting from the last pilot solution.
  GibbsState solve_pilot(double temperature) {
    GibbsState state(problem_, temperature, config_.particles.output_scale,
                     proposal_.nodes(pilot_nodes, ++pilot_solves_));
    pilot_.response = {};
    state.solve(pilot_, [&] {
      if (clock_.seconds() > config_.limit.max_seconds)
        refuse(config_, "limit.max_seconds",
               "the time ran out before a first Gibbs state was found; raise limit.max_seconds");
    });
    return state;
  }

  // The largest |Φ|/κ far from Θ = 0. The law can be normalised only if it is under 1.
  double peak_of(const GibbsState& state) const {
    constexpr Index starts = 256;
    const Slopes slopes = slopes_at_infinity(problem_.flow.activation);
    if (slopes.odd == 0 && slopes.even == 0) return 0;
    const Vector weights = state.residual() / product(problem_.train->size(), problem_.flow.weight_decay);
    return local_maxima(Arrangement(problem_.train->inputs, slopes), weights, {}, starts, 0).front().value;
  }

  // Fits the importance proposal by annealing. At a low temperature the law is too concentrated for the plain
  // nodes to find. So T is raised until they resolve it, and then halved repeatedly with a fit at each stage.
  // It succeeds after `fewest_fits` solutions in a row at the true T have max |Φ| < κ.
  void fit_proposal() {
    constexpr int most_doublings = 60, fewest_fits = 3, most_fits = 12;
    const double temperature = problem_.flow.temperature;
    int doublings = 0;
    for (; doublings < most_doublings; doublings += 2) {
      try {
        const GibbsState state = solve_pilot(std::ldexp(temperature, doublings));
        if (efficiency_of(state.importance()) >= good_efficiency && (peak_ = peak_of(state)) < 1) break;
      } catch (const SolverFailure&) {
        pilot_.function.setZero();
      }
    }
    if (doublings == 0) return;
    for (int fits = -doublings, successes = 0; fits < most_fits; ++fits) {
      const GibbsState state = solve_pilot(std::ldexp(temperature, std::max(-fits, 0)));
      if (fits >= 0) successes = (peak_ = peak_of(state)) < 1 ? successes + 1 : 0;
      if (successes == fewest_fits) return;
      proposal_.fit(state.points(), state.importance());
    }
    // f involves ∫ (1 − Φ²/κ²)^(−d/2 − 1) du. For d ≤ 4 that diverges as max |Φ| → κ, even if the maximum is
    // at a corner of Φ. So the fixed point has max |Φ| < κ, and the state exists.
    if (problem_.flow.activation.is_homogeneous() && problem_.dim() <= 4) return;
    refuse(
        config_, "flow.temperature",
        fmt::format("no Gibbs state was found at flow.temperature = {:g}: it exists only while |Φ| < κ in "
                    "every direction, and the fixed point takes the largest |Φ| to {:.6g} κ, where part of f "
                    "condenses on ever fewer and larger neurons; raise flow.temperature or flow.weight_decay",
                    temperature, peak_));
  }

  std::optional<Particles> start(const Study& study, const Draw& draw) const override {
    if (draw.role == Role::probe_check) return std::nullopt;
    ImportanceNodes nodes = proposal_.nodes(draw.width / copies_, study.seed_of(draw.width, draw.index));
    if (draw.role == Role::first_half || draw.role == Role::second_half)
      nodes = nodes.half(draw.role == Role::second_half ? 1 : 0);
    GibbsState state(problem_, problem_.flow.temperature, config_.particles.output_scale, std::move(nodes));
    GibbsState::Guess guess = pilot_;
    std::unique_lock lock(mutex_);
    const bool is_known = solved_.contains(draw);
    if (is_known) guess.function = solved_.at(draw).first;
    lock.unlock();
    if (is_known) {
      state.adopt(guess.function);
    } else {
      // The narrowest draws must not be stopped: they are made before the search, to find out which datasets
      // a replicate records.
      state.solve(guess, [&] {
        if (draw.width > 2 * copies_ * Proposal::fewest_nodes) study.check_for_stop();
      });
    }
    lock.lock();
    solved_[draw] = {guess.function, state.free_energy()};
    lock.unlock();
    return state.particles();
  }

  Problem problem_from(Particles start, const Draw& /*draw*/) const override {
    Problem problem = problem_;
    problem.start = std::move(start);
    return problem;
  }

  Stopwatch clock_;
  Index copies_, pilot_solves_ = 0;
  Proposal proposal_;
  GibbsState::Guess pilot_;
  double peak_ = 0;
  mutable std::mutex mutex_;
  /// f and the free energy of each draw so far, so that pool() need not solve it again.
  mutable std::map<Draw, std::pair<Vector, double>> solved_;
};

}  // namespace

std::unique_ptr<LimitMethod> make_gibbs_family(const Config& config, Problem problem) {
  return std::make_unique<GibbsFamily>(config, std::move(problem));
}

}  // namespace rhoflow
