#include "models/two_layer/analysis/motion.hpp"

#include "cuda/scope.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/analysis/device_frame.hpp"
#include "models/two_layer/field/pull_field.hpp"
#include "models/two_layer/field/smooth.hpp"
#include "models/two_layer/kinks/device/device_planes.hpp"
#include "models/two_layer/measure/per_particle.hpp"
#include "models/two_layer/measure/size.hpp"
#include "panels/row_panels.hpp"

namespace rhoflow {
namespace {

Kink kink_of(const Contact& contact, const Planes& planes) {
  if (!contact.attracts()) return {contact.plane, planes.slope_at_zero(), planes.slope_at_zero()};
  const double open =
      contact.above < contact.below ? (contact.below - contact.pull) / (contact.below - contact.above) : 0;
  return sliding_kink(contact.plane, open, planes);
}

void set_function(const Problem& problem, Vector function, Motion& motion) {
  Misfit misfit = misfit_of(problem.flow.loss, problem.train->targets, function);
  motion.loss = misfit.mean();
  motion.residual = std::move(misfit.residual);
  motion.function = std::move(function);
}

}  // namespace

Kink sliding_kink(Index plane, double open, const Planes& planes) {
  const double leak = planes.leak();
  return {plane, leak + (1 - leak) * open, 1 - (1 - leak) * open};
}

MotionMeter::MotionMeter(const Problem& problem) : problem_(problem), field_(make_field(problem)) {
  if (!problem.train || !problem.flow.activation.is_homogeneous()) return;
  planes_ = std::make_unique<Planes>(problem.train->inputs, problem.flow.activation.leak);
  walker_pool_ = std::make_unique<WalkerPool>(*planes_);
}

Motion MotionMeter::measure(const Particles& particles) {
  Motion motion;
  motion.gradients.setZero(particles.count(), particles.dim());
  motion.radial.setZero(particles.count());
  motion.tangent.setZero(particles.count());
  if (planes_) {
    measure_on_sample(particles, motion);
  } else {
    measure_smooth(particles, motion);
  }
  if (problem_.flow.activation.is_homogeneous()) {
    motion.potentials =
        per_particle(particles, [&](Index j) { return motion.radial[j] * inner_norm(particles, j); });
  }
  return motion;
}

// The field's one pass over the rows gives f, and the motion of every particle that lies on no plane, at a
// quarter of a Walker's cost. Returns the other particles.
std::vector<Index> MotionMeter::measure_off_planes(const Particles& particles, Motion& motion) {
  const Sample& rows = problem_.train.value();
  const Index count = particles.count(), dim = particles.dim();
  Particles units = particles;
  for (Index j = 0; j < count; ++j) {
    const double length = inner_norm(particles, j);
    units.inner().row(j) /= length > 0 ? length : 1;
    units.outer()[j] *= length;
  }
  RowPanel panel;
  panel.watch_planes(4 * on_plane);
  Vector sums(count * (dim + 1)), function(rows.size());
  Panels(panel).correlate(
      units, rows.inputs, {sums.data(), sums.size()}, [&](Index first, const Vector& part) {
        function.segment(first, part.size()) = part;
        return misfit_of(problem_.flow.loss, rows.targets.segment(first, part.size()), part);
      });
  set_function(problem_, std::move(function), motion);

  std::vector<Index> others;
  for (Index j = 0; j < count; ++j) {
    if (sums[count * dim + j] > 0 || inner_norm(particles, j) == 0) {
      others.push_back(j);
      continue;
    }
    motion.gradients.row(j) = sums.segment(j * dim, dim);
    motion.radial[j] = motion.gradients.row(j).dot(units.inner().row(j));
    motion.tangent[j] =
        dim > 1 ? (motion.gradients.row(j) - motion.radial[j] * units.inner().row(j)).norm() : 0;
  }
  return others;
}

void MotionMeter::measure_on_sample(const Particles& particles, Motion& motion) {
  // On fewer rows the solver usually follows the kinks and leaves most particles on some, so that pass would
  // be wasted.
  constexpr Index many_rows = 2000;
  const Sample& rows = problem_.train.value();
  std::optional<std::vector<Index>> rest;
  if (problem_.flow.activation.is_relu() && rows.size() >= many_rows && !cuda::in_use()) {
    rest = measure_off_planes(particles, motion);
  } else {
    set_function(problem_, network(particles, rows.inputs, problem_.flow.activation), motion);
  }
  motion.kinks.resize(particles.count());
  const FrozenResidual residual(*planes_, motion.residual);
  const auto measure = [&](const WalkerPool::Visit& visit, Index j) {
    const double sign = particles.outer()[j] < 0 ? -1 : 1;
    if (visit.inner_length == 0) {
      // All the planes meet at Θ = 0. The particle stays there unless sign(θ) Φ > 0 in some direction.
      if (planes_->slope_at_zero() == 0 || particles.outer()[j] == 0 || residual.way_out(sign) == nullptr)
        return;
      motion.gradients.row(j) = sign * residual.pulls(sign).everywhere.head(particles.dim());
      motion.tangent[j] = motion.gradients.row(j).norm();
      return;
    }
    Walker& walker = visit.walker;
    walker.settle_in_place();
    motion.gradients.row(j) = sign * walker.force().head(particles.dim());
    motion.radial[j] = sign * walker.slope().radial;
    motion.tangent[j] = walker.slope().tangent;
    for (const Contact& contact : walker.gates().sliding())
      motion.kinks[j].push_back(kink_of(contact, *planes_));
    for (const Contact& contact : walker.gates().resting())
      motion.kinks[j].push_back(kink_of(contact, *planes_));
  };
  if (DevicePlanes::can_hold(*planes_))
    rest = measure_sliding_on_device(*planes_, residual.pulls(1), particles, motion);
  if (!rest) {
    walker_pool_->visit_all(particles, residual,
                            [&](const WalkerPool::Visit& visit) { measure(visit, visit.particle); });
    return;
  }
  walker_pool_->visit_all(Particles(particles.inner()(*rest, Eigen::indexing::all), particles.outer()(*rest),
                                    particles.mass()(*rest)),
                          residual,
                          [&](const WalkerPool::Visit& visit) { measure(visit, (*rest)[visit.particle]); });
}

void MotionMeter::measure_smooth(const Particles& particles, Motion& motion) {
  const Flow& flow = problem_.flow;
  if (problem_.train && !cuda::in_use()) {
    // One pass over the rows gives all three, where the field would take five.
    Particles derivatives(particles.count(), particles.dim());
    set_function(problem_, smooth_derivatives(flow, particles, *problem_.train, derivatives.weights()),
                 motion);
    motion.gradients = derivatives.inner();
    motion.potentials = derivatives.outer();
  } else if (auto* together = dynamic_cast<PullField*>(field_.get());
             together != nullptr && problem_.is_population()) {
    Matrix pulls;
    motion.loss = together->derivatives(particles, pulls);
    motion.gradients = pulls.leftCols(particles.dim());
    motion.potentials = pulls.rightCols(1);
  } else {
    if (problem_.train)
      set_function(problem_, network(particles, problem_.train->inputs, flow.activation), motion);
    motion.loss = field_->gradients(particles, {motion.gradients.data(), particles.count(), particles.dim()});
    if (!flow.activation.is_homogeneous())
      motion.potentials = field_->potential(particles, particles.inner());
  }
  for (Index j = 0; j < particles.count(); ++j) {
    const double length = inner_norm(particles, j);
    const auto direction = particles.inner().row(j) / (length > 0 ? length : 1);
    motion.radial[j] = motion.gradients.row(j).dot(direction);
    motion.tangent[j] = (motion.gradients.row(j) - motion.radial[j] * direction).norm();
  }
}

}  // namespace rhoflow
