#include "solvers/two_layer/exponential.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "activation/activation.hpp"
#include "loss/loss.hpp"
#include "rhoflow/errors.hpp"
#include "solvers/explicit_stepper.hpp"
#include "solvers/two_layer/particle_system.hpp"
#include "support/lapack_limits.hpp"
#include "support/limits.hpp"
#include "support/linear_flow.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon();
// Each step lengthens t by this fraction. That sets only how densely the loss is recorded and rest is tested,
// at one evaluation a step.
constexpr double step_growth = 0.25;

// Along each of the orthonormal rows, z = row · √μ θ obeys dz/dt = b (force − (rate + κ) z). The orthogonal
// complement only decays. Modes at the level of rounding are put in that complement, or their spurious force
// would move θ without bound.
struct Modes {
  Matrix rows;
  Vector rates, forces;
};

// An SVD of the features resolves rates down to ε² of the largest; eigenvalues of their Gram matrix, only to
// ε.
Modes modes_of_sample(const Problem& problem, const Particles& particles) {
  const Sample& sample = *problem.train;
  const double root_size = std::sqrt(sample.size());
  Matrix features = activations(problem.flow.activation, particles.inner(), sample.inputs);
  features.array().colwise() *= particles.mass().array().sqrt() / root_size;
  const dense::Singular parts = dense::singular(std::move(features));
  const Index rank = (parts.values.array() > 8 * rounding * parts.values[0]).count();
  const Vector values = parts.values.head(rank),
               targets = dense::times(parts.right, sample.targets) / root_size;
  return {parts.left.leftCols(rank).transpose(), values.cwiseAbs2(), values.cwiseProduct(targets.head(rank))};
}

Modes modes_of_population(const Problem& problem, const Particles& particles) {
  const std::unique_ptr<Field> field = make_field(problem);
  const Matrix inner = particles.inner();
  const Vector root_mass = particles.mass().cwiseSqrt();
  const dense::Spectrum spectrum =
      dense::spectrum(root_mass.asDiagonal() * -field->interaction(inner, inner) * root_mass.asDiagonal());
  const Index rank = (spectrum.values.array() > 8 * rounding * spectrum.values[0]).count();
  return {spectrum.vectors.topRows(rank), spectrum.values.head(rank),
          dense::times(spectrum.vectors, root_mass.cwiseProduct(field->target_potential(inner))).head(rank)};
}

Index other_side(const Problem& problem) {
  return problem.train ? problem.train->size() : problem.start.count();
}

class Exponential : public ExplicitStepper<Vector> {
 public:
  Exponential(System& system, const Problem& problem, const Particles& particles, const Statistics& from)
      : ExplicitStepper(system, particles.weights(), from),
        root_mass_(particles.mass().cwiseSqrt()),
        rate_(problem.flow.outer_rate),
        decay_(problem.flow.weight_decay),
        modes_((problem.is_population() ? modes_of_population : modes_of_sample)(problem, particles)),
        origin_(particles.outer()),
        origin_time_(from.time) {
    const double fastest = rate_ * (decay_ + (modes_.rates.size() > 0 ? modes_.rates[0] : 0));
    time_scale_ = 1 / (fastest > 0 ? fastest : problem.scales().rate());
  }

  bool attempt(double limit) override {
    begin_attempt();
    const double end =
        std::min(limit, statistics_.time + step_growth * std::max(statistics_.time, time_scale_));
    trial_ = state_;
    trial_.tail(origin_.size()) = outer_after(rate_ * (end - origin_time_));
    evaluate(trial_, trial_velocity_);
    accept(end - statistics_.time, end);
    return true;
  }

  void serialise(Archive& archive) override {
    ExplicitStepper::serialise(archive);
    archive.of_state("origin", origin_);
    archive("origin_time", origin_time_);
  }

 private:
  Vector outer_after(double time) const {
    const double fade = std::exp(-decay_ * time);
    if (modes_.rates.size() == 0) return fade * origin_;
    Vector changes = dense::times(modes_.rows, root_mass_.cwiseProduct(origin_));
    for (Index k = 0; k < changes.size(); ++k) {
      const double rate = modes_.rates[k];
      changes[k] = LinearMode{rate, modes_.forces[k], rate * changes[k]}.gain(decay_, time);
    }
    return fade * origin_ + dense::transposed_times(modes_.rows, changes).cwiseQuotient(root_mass_);
  }

  Vector root_mass_;
  double rate_, decay_;
  Modes modes_;
  Vector origin_;  ///< θ at `origin_time_`.
  double origin_time_;
  double time_scale_ = 0;
};

}  // namespace

bool exponential_is_cheap(const Problem& problem) {
  const Flow& flow = problem.flow;
  if (flow.trains_inner || !loss_function(flow.loss).is_quadratic || problem.start.shard().ranks != nullptr)
    return false;
  const Index count = problem.start.count(), other = other_side(problem);
  return product(count, other) <= 1e7 && product(count, other, std::min(count, other)) <= 1.1e9;
}

std::unique_ptr<Solver> make_exponential(const Problem& problem, const SolverSettings& settings,
                                         const Particles& particles, const Statistics& from) {
  if (particles.shard().ranks != nullptr) {
    throw InputError(R"(solver.method = "exponential" needs all the particles on one rank; use "auto")");
  }
  constexpr double matrices_held = 8;
  const std::string what = fmt::format("solver.method = \"exponential\" on a {} × {} matrix",
                                       particles.count(), other_side(problem));
  constexpr std::string_view remedy = "use \"auto\"";
  const auto require_fits =
      problem.is_population() ? dense::require_spectrum_fits : dense::require_singular_fits;
  require_fits(std::min(particles.count(), other_side(problem)), what, remedy);
  require_memory(product(particles.count(), other_side(problem), matrices_held, sizeof(double)), what,
                 remedy);
  return solve_on_host(problem, settings, particles, [&](System& system) {
    return std::make_unique<Exponential>(system, problem, particles, from);
  });
}

}  // namespace rhoflow
