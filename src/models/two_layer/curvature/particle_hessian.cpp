#include "models/two_layer/curvature/particle_hessian.hpp"

#include <cmath>
#include <utility>

#include "models/two_layer/curvature/field_derivative.hpp"
#include "models/two_layer/curvature/freedom.hpp"
#include "models/two_layer/curvature/neurons.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

// The change in the gradient of λN, per unit of mass, where N² = Σ μ · Σ μ p² and p = θ |Θ|₁. That gradient
// is q (θ sign Θ, |Θ|₁) with q = λ Σ μ · p/N.
void add_path_curvature(const Particles& particles, double coefficient, const Particles& change,
                        Particles& image) {
  const double norm = path_norm(particles), mass = total_mass(particles);
  if (norm == 0) return;
  const Matrix signs = particles.inner().cwiseSign();
  const Eigen::ArrayXd outer = particles.outer(), length = particles.inner().rowwise().lpNorm<1>();
  const Eigen::ArrayXd outer_change = change.outer(),
                       length_change = signs.cwiseProduct(change.inner()).rowwise().sum();
  const Eigen::ArrayXd path = outer * length / norm,
                       path_change = (outer_change * length + outer * length_change) / norm;
  const double growth = mass * integral(particles, (path * path_change).matrix());
  const Eigen::ArrayXd pull = coefficient * mass * path,
                       pull_change = coefficient * mass * (path_change - path * growth);
  image.inner() += (pull_change * outer + pull * outer_change).matrix().asDiagonal() * signs;
  image.outer().array() += pull_change * length + pull * length_change;
}

std::unique_ptr<FieldDerivative> derivative_of(Snapshot& snapshot) {
  if (!snapshot.problem().is_population()) return make_sample_derivative(snapshot);
  return has_relu_fields(snapshot.problem()) || has_orbit_field(snapshot.problem())
             ? make_differenced_derivative(snapshot)
             : make_gaussian_derivative(snapshot);
}

// Motion has ∇Φ = 0 for a homogeneous particle at 0, which does not move. If σ has no kink, the Hessian needs
// the true value there.
Matrix gradients_of(Snapshot& snapshot) {
  Matrix gradients = snapshot.motion().gradients;
  if (const Activation& activation = snapshot.problem().flow.activation; activation.is_linear())
    snapshot.workspace().meter.field().gradients(snapshot.particles(),
                                                 {gradients.data(), gradients.rows(), gradients.cols()});
  return gradients;
}

// A vector has d + 1 numbers for each particle in turn.
class ParticleHessian : public HessianOperator {
 public:
  ParticleHessian(Workspace& workspace, Particles particles, bool is_at_rest, std::vector<bool> vanished)
      : flow_(workspace.problem.flow),
        particles_(std::move(particles)),
        is_at_rest_(is_at_rest),
        vanished_(std::move(vanished)),
        snapshot_(workspace, 0, particles_),
        gradients_(gradients_of(snapshot_)),
        velocity_(gradients_, snapshot_.motion().potentials, particles_.mass()),
        field_(derivative_of(snapshot_)),
        inner_stiffness_(Vector::Constant(particles_.count(), flow_.weight_decay)) {
    Flow unconstrained = flow_;
    unconstrained.spherical = false;
    apply_flow(particles_, unconstrained, velocity_.weights());
    double directions = 0;
    for (Index j = 0; j < particles_.count(); ++j) {
      freedoms_.push_back(vanished_[j] ? freedom_on_ray(particles_, j)
                                       : freedom_of(snapshot_, j, is_at_rest));
      directions += static_cast<double>(freedoms_.back().directions());
      // The Riemannian Hessian on a sphere has a further term: the radial force over the radius.
      if (const double length = inner_norm(particles_, j); flow_.spherical && length > least_living)
        inner_stiffness_[j] +=
            velocity_.inner().row(j).dot(inner_direction(particles_, j)) / (flow_.inner_rate * length);
    }
    directions_ = std::llround(ranks_of(particles_).sum(directions));
  }

  Index size() const override { return particles_.total() * width(); }
  Index directions() const override { return directions_; }
  void leave_out(Vector& vector) const override { vector = whole(own_part(vector)); }

  Vector times(const Vector& vector) override {
    const Particles change = from_variables(vector);
    const Coefficients answer = field_->along(change);
    Particles image = change;
    image.inner() = inner_stiffness_.asDiagonal() * change.inner() -
                    change.outer().asDiagonal() * gradients_ - particles_.outer().asDiagonal() * answer.inner;
    image.outer() = flow_.weight_decay * change.outer() - answer.outer -
                    gradients_.cwiseProduct(change.inner()).rowwise().sum();
    if (flow_.path_penalty > 0) add_path_curvature(particles_, flow_.path_penalty, change, image);
    return to_variables(image, std::sqrt(flow_.inner_rate), std::sqrt(flow_.outer_rate));
  }

  Vector gradient() const override {
    return to_variables(velocity_, -1 / std::sqrt(flow_.inner_rate), -1 / std::sqrt(flow_.outer_rate));
  }

  std::unique_ptr<HessianOperator> moved(const Vector& step) const override {
    const Particles change = from_variables(step);
    Particles there = particles_;
    for (Index j = 0; j < there.count(); ++j) {
      if (vanished_[j]) continue;
      there.inner().row(j) += change.inner().row(j);
      there.outer()[j] += change.outer()[j];
    }
    if (flow_.spherical) there.weights() = retracted(particles_, there.weights());
    return std::make_unique<ParticleHessian>(snapshot_.workspace(), std::move(there), is_at_rest_, vanished_);
  }

  Vector as_weights(const Vector& vector) const override {
    Particles change = from_variables(vector);
    // A vanished particle can move only outwards along its ray, so flip a change that points inwards.
    for (Index j = 0; j < change.count(); ++j) {
      if (!vanished_[j] || change.inner().row(j).dot(inner_direction(particles_, j)) >= 0) continue;
      change.inner().row(j) *= -1;
      change.outer()[j] *= -1;
    }
    return std::move(change.weights());
  }

  double objective(const Vector& step) const override {
    Particles there = particles_;
    there.weights() += as_weights(step);
    if (flow_.spherical) there.weights() = retracted(particles_, there.weights());
    Matrix unused(there.count(), there.dim());
    return snapshot_.workspace().meter.field().gradients(there,
                                                         {unused.data(), unused.rows(), unused.cols()}) +
           flow_.penalty(there);
  }
  bool has_kinks() const override { return flow_.trains_inner && flow_.activation.has_kink(); }
  void show_neurons(KinkSurvey& survey) const override { show_particles(snapshot_, vanished_, survey); }

 private:
  Index width() const { return particles_.dim() + 1; }

  MatrixView own_part(const Vector& vector) const {
    return {vector.data() + first_in_network(particles_) * width(), particles_.count(), width()};
  }

  // Leaves out what does not count.
  Vector whole(Matrix own) const {
    for (Index j = 0; j < own.rows(); ++j) freedoms_[j].project({own.row(j).data(), width()});
    return ranks_of(particles_).join(VectorView(own.data(), own.size()));
  }

  Particles from_variables(const Vector& vector) const {
    const Matrix own = particles_.mass().cwiseSqrt().cwiseInverse().asDiagonal() * own_part(vector);
    return {std::sqrt(flow_.inner_rate) * own.leftCols(particles_.dim()),
            std::sqrt(flow_.outer_rate) * own.rightCols(1), particles_.mass(), particles_.shard()};
  }

  Vector to_variables(const Particles& values, double inner_factor, double outer_factor) const {
    Matrix own(values.count(), width());
    own.leftCols(values.dim()) = inner_factor * values.inner();
    own.rightCols(1) = outer_factor * values.outer();
    return whole(particles_.mass().cwiseSqrt().asDiagonal() * own);
  }

  const Flow& flow_;
  Particles particles_;
  bool is_at_rest_;
  std::vector<bool> vanished_;
  mutable Snapshot snapshot_;
  Matrix gradients_;
  Particles velocity_;  ///< As it would be off the spheres.
  std::unique_ptr<FieldDerivative> field_;
  Vector inner_stiffness_;  ///< The part of each Θ's block that is a multiple of the identity.
  std::vector<Freedom> freedoms_;
  Index directions_ = 0;
};

}  // namespace

std::unique_ptr<HessianOperator> make_particle_hessian(Workspace& workspace, Particles particles,
                                                       bool is_at_rest) {
  std::vector<bool> vanished =
      is_at_rest ? stand_in_for_vanished(workspace, particles) : std::vector<bool>(particles.count());
  return std::make_unique<ParticleHessian>(workspace, std::move(particles), is_at_rest, std::move(vanished));
}

}  // namespace rhoflow
