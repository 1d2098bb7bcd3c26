// The field is linear in the network, so its derivative is the field of one network that is itself a
// difference quotient. Each particle can then have a step that suits its own size, which differencing the
// whole velocity would not allow.
#include <array>

#include "models/two_layer/curvature/field_derivative.hpp"
#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

// Where two kinks coincide, as a particle's does with its own, a central difference D(h) has an error of
// first order. The extrapolation 2 D(h) − D(2h) removes it.
struct Probe {
  double offset, weight;
};
constexpr std::array<Probe, 4> stencil{{{1, 1}, {-1, -1}, {2, -0.25}, {-2, 0.25}}};
constexpr double relative_step = 1e-5;

Problem on_one_rank(Problem problem, const Particles& particles) {
  problem.start = joined(particles);
  return problem;
}

class DifferencedDerivative : public FieldDerivative {
 public:
  explicit DifferencedDerivative(const Snapshot& snapshot)
      : own_(snapshot.particles()),
        inner_(own_.inner()),
        problem_(on_one_rank(snapshot.problem(), own_)),
        field_(make_field(problem_)),
        of_target_(field_->potential_gradient({.dim = own_.dim()}, inner_)) {}

  Coefficients along(ParticleView change) override {
    const Index count = own_.count(), probes = std::ssize(stencil) * count;
    // The probes of each particle, and then the particles themselves, which carry the change of θ.
    Particles tangent(probes + count, own_.dim());
    tangent.shard() = own_.shard();
    tangent.mass().setOnes();
    Vector weights = Vector::Zero(probes);
    for (Index k = 0; k < probes; ++k) {
      const Index j = k % count;
      const Probe& probe = stencil[k / count];
      const double length = inner_norm(change, j), step = relative_step * inner_norm(own_, j);
      tangent.inner().row(k) = inner_.row(j);
      if (length == 0 || step <= least_living) continue;
      tangent.inner().row(k) += probe.offset * step * (change.inner().row(j) / length);
      weights[k] = probe.weight * length / step;
      tangent.outer()[k] = own_.mass()[j] * (own_.outer()[j] * weights[k]);
    }
    tangent.inner().bottomRows(count) = inner_;
    tangent.outer().tail(count) = own_.mass().cwiseProduct(change.outer());

    Matrix gradients = field_->potential_gradient(joined(tangent), inner_) - of_target_;
    Vector potentials = problem_.flow.activation.is_homogeneous()
                            ? Vector(gradients.cwiseProduct(inner_).rowwise().sum())
                            : field_->potential(joined(tangent), inner_) - field_->target_potential(inner_);
    const Matrix nearby = field_->potential_gradient(problem_.start, tangent.inner().topRows(probes));
    for (Index k = 0; k < probes; ++k) gradients.row(k % count) += weights[k] * nearby.row(k);
    return {std::move(potentials), std::move(gradients)};
  }

 private:
  const Particles& own_;
  Matrix inner_;
  Problem problem_;  ///< Its start is the whole network, as it is now.
  std::unique_ptr<Field> field_;
  Matrix of_target_;  ///< ∇V at this rank's particles.
};

}  // namespace

std::unique_ptr<FieldDerivative> make_differenced_derivative(const Snapshot& snapshot) {
  return std::make_unique<DifferencedDerivative>(snapshot);
}

}  // namespace rhoflow
