#include "models/two_layer/curvature/freedom.hpp"

#include <algorithm>
#include <cmath>

#include "curvature/kinks.hpp"
#include "models/two_layer/analysis/peak.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

bool can_rescale(const Flow& flow) {
  return flow.activation.is_homogeneous() && flow.trains_both() && !flow.spherical && flow.weight_decay == 0;
}

Vector joined_parts(const Vector& inner, double outer) {
  Vector variables(inner.size() + 1);
  variables << inner, outer;
  return variables;
}

// Planes may be dependent.
void leave_out(Freedom& freedom, Vector direction) {
  constexpr double dependent = 1e-8;
  direction.stableNormalize();
  for (int pass = 0; pass < 2; ++pass) freedom.project({direction.data(), direction.size()});
  if (direction.norm() <= dependent) return;
  freedom.basis.conservativeResize(freedom.basis.rows() + 1, Eigen::NoChange);
  freedom.basis.bottomRows(1) = direction.normalized().transpose();
}

bool is_vanishing(Snapshot& snapshot, const Scales& scales, double mass, Index j) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  if (!is_living(particles, j)) return true;
  const double size = std::hypot(inner_norm(particles, j), particles.outer()[j]);
  const double inner = inner_norm(particles, j) / size, outer = particles.outer()[j] / size;
  const double rated = inner * inner / flow.inner_rate + outer * outer / flow.outer_rate;
  const double shrinking = (flow.weight_decay - 2 * inner * outer * snapshot.motion().radial[j]) / rated;
  return is_vanishing(scales, particles.mass()[j] / mass, size * std::sqrt(particles.mass()[j] * rated),
                      shrinking);
}

// With θ frozen, weight decay takes to 0 a Θ that the rows do not pull outwards.
bool is_inner_vanishing(Snapshot& snapshot, const Scales& scales, double mass, Index j) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const double length = inner_norm(particles, j);
  if (length * std::sqrt(mass / flow.inner_rate) <= resolved_length(scales, 1)) return true;
  return !flow.trains_outer &&
         particles.outer()[j] * snapshot.motion().radial[j] <
             weight_resolution * flow.weight_decay * length &&
         flow.weight_decay > 0;
}

}  // namespace

bool has_cone(const Flow& flow) {
  return flow.activation.is_homogeneous() && flow.activation.has_kink();
}

void Freedom::project(VectorSpan variables) const {
  if (basis.rows() == 0 && !is_kept) return;
  const Vector along = basis.transpose().lazyProduct(basis.lazyProduct(variables).eval());
  variables = is_kept ? along : variables - along;
}

Freedom freedom_of(Snapshot& snapshot, Index j, bool is_at_rest) {
  const Particles& particles = snapshot.particles();
  const Flow& flow = snapshot.problem().flow;
  const Index dim = particles.dim();
  const bool rescales = is_at_rest && can_rescale(flow);
  const Vector outer_only = Vector::Unit(dim + 1, dim);
  // A Θ of 0 is on every plane.
  const bool is_pinned = inner_norm(particles, j) <= least_living && (flow.spherical || has_cone(flow));
  if (!flow.trains_inner || is_pinned)
    return {outer_only.transpose().topRows(flow.trains_outer && !rescales ? 1 : 0), true};

  Freedom freedom{Matrix(0, dim + 1)};
  if (!flow.trains_outer) leave_out(freedom, outer_only);
  if (flow.spherical) leave_out(freedom, joined_parts(inner_direction(particles, j), 0));
  if (const Planes* planes = snapshot.workspace().meter.planes();
      planes != nullptr && flow.activation.has_kink()) {
    for (const Kink& kink : snapshot.motion().kinks[j])
      leave_out(freedom, joined_parts(planes->normal(kink.plane).head(dim), 0));
  }
  if (rescales) {
    leave_out(freedom, joined_parts(particles.inner().row(j) / std::sqrt(flow.inner_rate),
                                    -particles.outer()[j] / std::sqrt(flow.outer_rate)));
  }
  return freedom;
}

Freedom freedom_on_ray(const Particles& particles, Index j) {
  const Index dim = particles.dim();
  Freedom freedom{Matrix::Zero(2, dim + 1), true};
  freedom.basis.row(0).head(dim) = inner_direction(particles, j);
  freedom.basis(1, dim) = 1;
  return freedom;
}

std::vector<bool> stand_in_for_vanished(Workspace& workspace, Particles& particles) {
  constexpr double minute = 1e-100;
  const Flow& flow = workspace.problem.flow;
  std::vector<bool> vanished(particles.count());
  if (!has_cone(flow) || !flow.trains_inner || flow.spherical) return vanished;
  const Scales scales = workspace.problem.scales();
  const double mass = total_mass(particles);
  const Particles given = particles;
  Snapshot before(workspace, 0, given);
  for (Index j = 0; j < particles.count(); ++j) {
    vanished[j] = flow.trains_outer && is_vanishing(before, scales, mass, j);
    if (vanished[j]) particles.outer()[j] = 0;
    if (vanished[j] || is_inner_vanishing(before, scales, mass, j)) particles.inner().row(j).setZero();
  }
  if (!ranks_of(particles).any(std::ranges::count(vanished, true) > 0)) return vanished;

  Snapshot after(workspace, 0, particles);
  const Vector direction = find_peak(after, thorough_search).direction;
  for (Index j = 0; j < particles.count(); ++j) {
    if (vanished[j]) particles.inner().row(j) = minute * direction;
  }
  return vanished;
}

}  // namespace rhoflow
