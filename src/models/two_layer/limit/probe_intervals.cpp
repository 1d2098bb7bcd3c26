// How probes move: on exact paths in the mean residual of an interval on a sample, and by Euler steps in the
// population's field.
#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/kinks/path.hpp"
#include "models/two_layer/kinks/walker_pool.hpp"
#include "models/two_layer/limit/probes.hpp"
#include "rhoflow/field.hpp"

namespace rhoflow {
namespace {

// Angles in radians that limit an interval. On a sample, the most that the residual's change within it could
// turn a probe; on the population, the most that the force could. Smaller angles cost more moves of all the
// probes, and flag fewer by mistake. The fine mode multiplies them by the shares.
constexpr double sample_slip = 0.02, fine_sample_share = 0.01;
constexpr double population_slip = 0.25, fine_population_share = 0.2;

// With the layer rates a and b, a particle that has grown is balanced in Θ/√a and θ/√b. It then follows the
// equal-rate `flow`, with time multiplied by `pace` = √(ab).
struct BalancedFlow {
  explicit BalancedFlow(const Flow& rated)
      : pace(std::sqrt(rated.inner_rate * rated.outer_rate)),
        flow{.weight_decay = rated.weight_decay * (rated.inner_rate + rated.outer_rate) / (2 * pace)} {}

  double pace;
  Flow flow;
};

class SampleInterval : public Probes::Interval {
 public:
  SampleInterval(const Problem& problem, double slip)
      : problem_(problem),
        balanced_(problem.flow),
        slip_(slip),
        input_(problem.scales().input),
        planes_(problem.train->inputs),
        walker_pool_(planes_),
        first_(misfit_of(problem.flow, *problem.train, problem.start).residual),
        last_(first_),
        impulse_(Vector::Zero(first_.size())) {}

  bool extend(const Particles& particles, double step) override {
    Vector residual = misfit_of(problem_.flow, *problem_.train, particles).residual;
    impulse_ += balanced_.pace * step / 2 * (last_ + residual);
    time_ += balanced_.pace * step;
    last_.swap(residual);
    return time_ * input_ * (last_ - first_).norm() / std::sqrt(last_.size()) > slip_;
  }

  void take(const Particles& /*particles*/, Particles& probes, Vector& growth) override {
    const FrozenResidual residual(planes_, impulse_ / time_);
    move(residual, probes, growth);
    first_ = last_;
    impulse_.setZero();
    time_ = 0;
  }

 protected:
  virtual void move(const FrozenResidual& residual, Particles& probes, Vector& growth) {
    walker_pool_.visit_all(probes, residual, [&](const WalkerPool::Visit& visit) {
      const Index j = visit.particle;
      Lengths lengths{1, 1, 0};
      double sign = probes.outer()[j];
      if (!follow_path(visit.walker, lengths, sign, residual, balanced_.flow, time_)) return;
      probes.inner().row(j) = visit.walker.direction().head(probes.dim());
      growth[j] += 2 * std::log(std::fmax(std::fmin(lengths.inner, 1e300), 1e-300));
    });
  }

  const Problem& problem_;
  BalancedFlow balanced_;
  double slip_, input_;
  Planes planes_;
  WalkerPool walker_pool_;
  Vector first_, last_, impulse_;  ///< The residual at the interval's two ends, and its integral.
  double time_ = 0;
};

// Bounds all growth by d log(|θ| |Θ|)/dt ≤ 2 (max |Φ| − κ). The margin allows for a search that misses the
// maximum; a larger one would exclude runaways less often.
class BoundInterval : public SampleInterval {
 public:
  using SampleInterval::SampleInterval;

 private:
  void move(const FrozenResidual& residual, Particles& /*probes*/, Vector& growth) override {
    constexpr double margin = 1.25;
    const double maximum = std::max({0.0, maximise_on_sphere(planes_, residual.pulls(1)).value,
                                     maximise_on_sphere(planes_, residual.pulls(-1)).value});
    growth.array() += 2 * time_ * (margin * maximum - balanced_.flow.weight_decay);
  }
};

class PopulationInterval : public Probes::Interval {
 public:
  PopulationInterval(const Problem& problem, double slip)
      : balanced_(problem.flow),
        field_(make_field(problem)),
        slip_(slip),
        strongest_(problem.scales().target) {}

  bool extend(const Particles& /*particles*/, double step) override {
    time_ += balanced_.pace * step;
    return time_ * strongest_ > slip_;
  }

  void take(const Particles& particles, Particles& probes, Vector& growth) override {
    // The last part takes all the remaining time: by then the probes are near maxima of Φ, and only grow.
    constexpr int most_parts = 8;
    for (int part = 1; time_ > 0; ++part) {
      const Matrix forces =
          probes.outer().asDiagonal() * field_->potential_gradient(particles, probes.inner());
      strongest_ = forces.rowwise().norm().maxCoeff();
      const double turning = std::min(time_, 2 * slip_ / strongest_);
      const double time = part < most_parts && turning > 0 ? turning : time_;
      for (Index j = 0; j < probes.count(); ++j) {
        auto direction = probes.inner().row(j);
        const double radial = forces.row(j).dot(direction);
        growth[j] += 2 * time * (radial - balanced_.flow.weight_decay);
        direction += turning * (forces.row(j) - radial * direction);
        direction.normalize();
      }
      time_ -= time;
    }
  }

 private:
  BalancedFlow balanced_;
  std::unique_ptr<Field> field_;
  double slip_;
  double strongest_;  ///< The largest force on a probe, when last measured.
  double time_ = 0;
};

}  // namespace

std::unique_ptr<Probes::Interval> make_interval(const Problem& problem, Probes::Mode mode) {
  if (mode == Probes::Mode::bound) return std::make_unique<BoundInterval>(problem, sample_slip);
  const bool is_fine = mode == Probes::Mode::fine;
  if (!problem.is_population())
    return std::make_unique<SampleInterval>(problem, sample_slip * (is_fine ? fine_sample_share : 1));
  return std::make_unique<PopulationInterval>(problem,
                                              population_slip * (is_fine ? fine_population_share : 1));
}

}  // namespace rhoflow
