#include "models/two_layer/analysis/linearised_population.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/two_layer/analysis/linearised.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "models/two_layer/field/hessian.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "rhoflow/errors.hpp"
#include "support/linear_flow.hpp"

namespace rhoflow {

LinearisedPopulation::LinearisedPopulation(Workspace& workspace)
    : problem_(workspace.problem), start_(workspace, 0, problem_.start) {
  const Particles& start = problem_.start;
  const Flow& flow = problem_.flow;
  const Index count = start.count(), dim = start.dim(), weights = count * (dim + 1);
  if (start.shard().ranks != nullptr) {
    throw InputError("output.linearised needs all the particles of a population run on one rank");
  }
  if (weights > largest_linearised) {
    throw InputError(
        fmt::format("output.linearised takes at most {} weights in a population run, and there are {}; lower "
                    "particles.count",
                    largest_linearised, weights));
  }
  Eigen::RowVectorXd rates = Eigen::RowVectorXd::Constant(dim + 1, flow.trains_inner ? flow.inner_rate : 0);
  rates[dim] = flow.trains_outer ? flow.outer_rate : 0;
  units_ = (start.mass() * rates).cwiseSqrt();
  const VectorView units(units_.data(), weights);
  Matrix products = population_gauss_newton(problem_, start);
  if (flow.spherical) project_symmetric(start, products);
  spectrum_ = dense::spectrum(units.asDiagonal() * products * units.asDiagonal());

  Matrix decaying(count, dim + 1);
  decaying << (flow.spherical ? 0 : 1) * start.inner(), start.outer();
  first_pulls_ = pulls(start_.motion().gradients, start_.motion().potentials);
  forces_ = first_pulls_ -
            flow.weight_decay *
                dense::times(spectrum_.vectors, units.cwiseProduct(VectorView(decaying.data(), weights)));
}

Vector LinearisedPopulation::pulls(const Matrix& gradients, const Vector& potentials) const {
  Matrix by_particle(units_.rows(), units_.cols());
  by_particle << problem_.start.outer().asDiagonal() * gradients, potentials;
  if (problem_.flow.spherical) project_on_tangents(problem_.start, by_particle.leftCols(problem_.dim()));
  by_particle.array() *= units_.array();
  return dense::times(spectrum_.vectors, VectorView(by_particle.data(), by_particle.size()));
}

LinearisedPopulation::Reading LinearisedPopulation::read(Snapshot& snapshot) {
  const Particles &start = problem_.start, &now = snapshot.particles();
  const double decay = problem_.flow.common_decay().value();
  // Modes that are mere rounding do not move f.
  Vector along = Vector::Zero(forces_.size());
  for (Index k = 0, rank = rank_of(spectrum_.values, least_linearised_mode); k < rank; ++k) {
    along[k] = LinearMode{spectrum_.values[k], forces_[k]}.gain(decay, snapshot.time());
  }
  const Motion& motion = snapshot.motion();
  const double loss =
      start_.motion().loss - along.dot(first_pulls_) + spectrum_.values.dot(along.cwiseAbs2()) / 2;

  // With r the network's residual, ½ E (f − f_lin)² = L_lin − L + E[r (f_lin − f)].
  Field& field = snapshot.workspace().meter.field();
  const Vector potentials = field.potential(now, start.inner());
  const double overlap = along.dot(pulls(field.potential_gradient(now, start.inner()), potentials)) +
                         start.mass().cwiseProduct(start.outer()).dot(potentials) -
                         now.mass().cwiseProduct(now.outer()).dot(motion.potentials);
  return {std::max(loss, 0.0), std::sqrt(2 * std::max(loss - motion.loss + overlap, 0.0))};
}

}  // namespace rhoflow
