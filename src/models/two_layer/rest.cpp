#include "models/two_layer/rest.hpp"

#include <fmt/format.h>

#include <limits>

#include "models/two_layer/analysis/diagnostics.hpp"
#include "models/two_layer/analysis/resolution.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "solvers/two_layer/solver.hpp"

namespace rhoflow {
namespace {

class ParticleRest : public RestCriteria {
 public:
  explicit ParticleRest(Workspace& workspace)
      : problem_(workspace.problem), meter_(workspace.meter), scales_(problem_.scales()) {}

  Stillness stillness(const Vector& weights, double threshold) override {
    const Particles particles = particles_of(problem_.start.with(weights));
    const auto allowed = StationarityResiduals::allowed(scales_, threshold);
    const auto found = stationarity_residuals(particles, meter_.measure(particles), problem_.flow);
    return {found.within(allowed),
            fmt::format("speed {:.2g} <= {:.2g}, growth {:.2g} and turning {:.2g} <= {:.2g}", found.speed,
                        allowed.speed, found.growth, found.turning, allowed.growth)};
  }
  std::string long_step_method(const SolverSettings& settings) const override {
    return rhoflow::long_step_method(problem_, settings);
  }
  double stiffest_rate(const Vector& weights) const override {
    return rhoflow::stiffest_rate(problem_, problem_.start.with(weights));
  }
  double slowest_decay() const override {
    return problem_.flow.spherical ? 0 : problem_.flow.pace() * problem_.flow.weight_decay;
  }
  // The population's force is a sum of terms of the target's size, even at rest. Their rounding error moves
  // the weights freely along any symmetry of J.
  double rounding_drift() const override {
    return problem_.is_population()
               ? 10 * std::numeric_limits<double>::epsilon() * scales_.rate() * scales_.target
               : 0;
  }
  std::optional<std::string> hidden_motion(const Vector& weights, double slowest_share) const override {
    return rhoflow::hidden_motion(problem_, particles_of(problem_.start.with(weights)), slowest_share);
  }

 private:
  const Problem& problem_;
  MotionMeter& meter_;
  Scales scales_;
};

}  // namespace

std::unique_ptr<RestCriteria> rest_of_particles(Workspace& workspace) {
  return std::make_unique<ParticleRest>(workspace);
}

}  // namespace rhoflow
