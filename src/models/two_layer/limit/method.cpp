#include "models/two_layer/limit/method.hpp"

#include <fmt/format.h>

#include "commands/limit/existence.hpp"
#include "config/limit_kind.hpp"
#include "config/method.hpp"
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "models/two_layer/limit/particle_family.hpp"
#include "models/two_layer/limit/study.hpp"
#include "models/two_layer/measure/start.hpp"
#include "models/two_layer/model.hpp"
#include "rhoflow/field.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Refuses a flow that has no limit. If the start is unbounded and the velocity grows faster than linearly in
// the weights, some neurons blow up in any positive time. Runs of finite width would hide that.
void refuse_runaway_tails(const Config& config, const Problem& problem) {
  const Flow& flow = problem.flow;
  // Adam's steps are bounded.
  if (!flow.trains_inner || flow.spherical || method_named(config.solver.method).has_moments) return;
  const StartLaw law(config, problem);
  const bool is_unbounded = law.has_unbounded_inner() || law.has_unbounded_outer() || flow.temperature > 0;
  if (!is_unbounded || config.solver.until == 0) return;
  // dθ/dt grows as |Θ|^p, and dΘ/dt as θ |Θ|^(p − 1).
  const double degree = degree_of(flow.activation);
  if (!(degree > (flow.trains_outer ? 1 : 2) + degree_margin)) return;
  refuse(config, "flow.activation",
         fmt::format("the run has no infinite-width limit: flow.activation grows as |z|^{:.3g}, so the "
                     "largest of Gaussian particles run away ever sooner as the width grows; bound them with "
                     "flow.spherical = true, or with particles.init = \"sphere\"{}{}",
                     degree, config.particles.outer == "gaussian" ? " and particles.outer = \"sign\"" : "",
                     flow.temperature > 0 ? " and no flow.temperature" : ""));
}

class SpectralMethod : public LimitMethod {
 public:
  SpectralMethod(const Config& config, Problem problem) : config_(config), problem_(std::move(problem)) {
    if (problem_.dim() != 2) {
      refuse(config, "solver.method",
             fmt::format("solver.method = \"spectral\" needs dimension 2, not {}", problem_.dim()));
    }
  }

  const Data& data() const override { return problem_; }
  Curves curves() const override { return {config_, problem_, problem_.scales(), {.has_spectra = true}}; }
  Extra extra() const override {
    return {product(curves().times().size(), 4 * config_.limit.max_grid), "limit.max_grid"};
  }

  std::unique_ptr<Refiner> refiner(Study& study) const override {
    if (study.ranks.size() > 1) {
      refuse(config_, "solver.method",
             "solver.method = \"spectral\" has no replicates to share; start it without mpirun");
    }
    return make_grid_refiner({study, problem_});
  }

 private:
  const Config& config_;
  Problem problem_;
};

std::unique_ptr<LimitMethod> limit_method_of(const Config& config, Problem problem) {
  // make_field() throws if the data, the teacher and the flow do not fit together.
  if (config.data.dim != infinite_dimension) make_field(problem);
  if (seeks_gibbs_state(config)) return make_gibbs_family(config, std::move(problem));
  refuse_runaway_tails(config, problem);
  if (method_named(config.solver.method).solves_density)
    return std::make_unique<SpectralMethod>(config, std::move(problem));
  if (auto orbits = may_use_orbits(config) ? find_orbits(config, problem) : std::nullopt) {
    if (config.limit.symmetry) return make_orbit_family(config, std::move(problem), std::move(*orbits));
    refuse_missed_tails(config, problem, std::move(*orbits));
  }
  return make_neuron_family(config, std::move(problem));
}

}  // namespace

std::unique_ptr<LimitMethod> two_layer_limit_method(Config& config, Data data) {
  return limit_method_of(config, make_problem(config, {std::move(data), {}}, Communicator::alone()));
}

LimitSummary limit(Config config, const Problem& problem, double accuracy,
                   const std::filesystem::path& output, Existing existing, const LimitMonitor& monitor) {
  config.limit.is_sought = true;
  describe_in_keys(problem, config);
  check(config);
  settle_outer_weights(config);
  if (!is_default(kind_of(config)))
    refuse(config, "network.kind", "a Problem is two layers, and the keys ask for more");
  return limit(config, *limit_method_of(config, problem), accuracy, output, existing, monitor);
}

}  // namespace rhoflow
