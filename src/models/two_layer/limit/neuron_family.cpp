// The limit of two layers from networks of single neurons.
#include <algorithm>

#include "commands/limit/runner.hpp"
#include "cuda/runtime.hpp"
#include "cuda/scope.hpp"
#include "data/footprint.hpp"
#include "data/formula_target.hpp"
#include "model/policy.hpp"
#include "models/two_layer/limit/missed.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/measure/size.hpp"
#include "models/two_layer/model.hpp"
#include "rhoflow/errors.hpp"
#include "solvers/two_layer/device_check.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

class NeuronFamily : public ParticleFamily {
 public:
  NeuronFamily(const Config& config, Problem problem) : ParticleFamily(config, std::move(problem)) {}

  // Thermal noise is independent for each particle, so its error falls as m^(−1/2) whatever the quadrature.
  // The first tolerance is loosened only on a sample up to a set time. A state of rest, or the population's
  // flow once its particles cluster, can depend on errors far below the accuracy.
  Scaling scaling(double accuracy) const override {
    const double usual = config_.solver.tolerance;
    const bool is_robust = !problem_.is_population() && !config_.until_stationary();
    // If the result is smooth in the start, the bias is of second order in the quadrature error, and falls at
    // least as 1/m.
    const bool is_smooth_in_start = !config_.has_fixed_step() && !config_.until_stationary();
    return {.least_width = law_.least_width(),
            .first_tolerance = is_robust ? std::max(usual, std::min(accuracy / 10, 3e-4)) : usual,
            .check_tightness = law_.check_tightness(problem_.scales()),
            .rate_of_scatter = problem_.flow.temperature > 0 ? 0.5 : rate_of_quadrature(law_.coordinates()),
            .cost_of_doubling = is_pairwise(problem_) ? 4.0 : 2.0,
            .fall_of_bias = is_smooth_in_start ? 2 : std::numbers::sqrt2,
            .has_kinks = has_kinks(problem_)};
  }

  bool fit(const LimitLevel& level, Index runs, const Communicator& ranks) const override {
    try {
      require_room(config_, runs * (problem_.train ? problem_.train->size() : 0), problem_.dim(),
                   runs * level.width * ranks.size(), ranks);
    } catch (const InputError&) {
      return false;
    }
    // A run keeps its frames until they have been observed.
    const double of_frames =
        product(runs, level.width, problem_.dim() + 1, curves().times().size(), sizeof(double));
    if (of_frames * product(ranks.neighbours()) > memory_bytes() / 2) return false;
    return !cuda::asks_for_gpu(config_) ||
           static_cast<double>(runs) * device_bytes(problem_, level.width, true) <= cuda::available_bytes();
  }

 private:
  std::optional<Particles> start(const Study& study, const Draw& draw) const override {
    Particles start = law_.quadrature(draw.width, study.seed_of(draw.width, draw.index));
    if (draw.role == Role::first_half || draw.role == Role::second_half)
      start = law_.half_of(start, draw.role == Role::second_half ? 1 : 0);
    if (problem_.flow.temperature > 0) start.shard().first = first_place(draw);
    if (draw.role != Role::probe_check) return start;
    const Problem problem = problem_from(std::move(start), draw);
    return with_missed_starts({study, problem_}, problem,
                              plan_solver(keys_of(config_, draw, 1), *as_model(problem)).solver, draw.index);
  }

  Problem problem_from(Particles start, const Draw& draw) const override {
    Problem problem = problem_;
    problem.start = std::move(start);
    if (problem.formula && draw.role == Role::time_check)
      problem.formula = std::make_shared<const FormulaTarget>(problem.formula->coarsened());
    return problem;
  }
};

}  // namespace

std::unique_ptr<LimitMethod> make_neuron_family(const Config& config, Problem problem) {
  return std::make_unique<NeuronFamily>(config, std::move(problem));
}

}  // namespace rhoflow
