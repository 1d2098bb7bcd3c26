#include "models/two_layer/field/hessian.hpp"

#include <cmath>
#include <numbers>

#include "activation/activation.hpp"
#include "models/two_layer/field/gated_moments.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/measure/hermite.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/field.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

const double root_two_pi = std::sqrt(2 * std::numbers::pi);

// On the plane x·Θ = 0 a Gaussian x is its nearest point to the mean, plus a standard normal z within the
// plane. A ridge s(α + v·z) then has E s, E[s z] = first · v and E[s z zᵀ] = mean · I + second · v vᵀ.
struct RidgeMoments {
  double mean = 0, first = 0, second = 0;
};

RidgeMoments relu_moments(double offset, double spread) {
  if (spread < 1e-150) return {.mean = std::max(offset, 0.0)};
  const double ratio = offset / spread, open = std::erfc(-ratio / std::numbers::sqrt2) / 2;
  const double density = std::exp(-ratio * ratio / 2) / root_two_pi;
  return {offset * open + spread * density, open, density / spread};
}

// `cosine` is between the ridge and the plane's normal, so that E He_k = He_k(0) cosineᵏ.
RidgeMoments hermite_moments(Index degree, double cosine) {
  const double at_zero = root_two_pi * relu_hermite_moment(degree + 2), k = static_cast<double>(degree);
  return {.mean = at_zero * std::pow(cosine, k),
          .second = degree < 2 ? 0 : -k * at_zero * std::pow(cosine, k - 2)};
}

// ∇²Φ(Θ) = E[r δ(x·Θ) x xᵀ], for the residual of the teacher's ridges less the particles'.
Matrix population_curvature(const Problem& problem, const Particles& particles, Index j) {
  const Index dim = particles.dim(), inputs = problem.encoding.bias ? dim - 1 : dim;
  const double length = safe_norm(particles.inner().row(j).data(), inputs);
  const double distance = inputs < dim ? -particles.inner()(j, inputs) / length : 0;
  const double density = std::exp(-distance * distance / 2) / root_two_pi;
  Matrix sum = Matrix::Zero(dim, dim);
  if (!(length > least_living && density > 0)) return sum;

  Vector normal = Vector::Zero(dim), nearest = Vector::Unit(dim, dim - 1) * (inputs < dim ? 1 : 0);
  normal.head(inputs) = particles.inner().row(j).head(inputs) / length;
  nearest += distance * normal;
  Vector first = Vector::Zero(dim), along = Vector::Zero(dim);
  double mean = 0;
  const auto add_ridges = [&](const Particles& ridges, double sign, const std::vector<Index>& degrees) {
    for (Index k = 0; k < ridges.count(); ++k) {
      const auto ridge = ridges.inner().row(k).transpose();
      along.head(inputs) = (ridge - ridge.dot(normal) * normal).head(inputs);
      const RidgeMoments moments = degrees.empty() ? relu_moments(ridge.dot(nearest), along.norm())
                                                   : hermite_moments(degrees[k], ridge.dot(normal));
      const double weight = sign * ridges.mass()[k] * ridges.outer()[k];
      mean += weight * moments.mean;
      first += weight * moments.first * along;
      sum.noalias() += weight * moments.second * along * along.transpose();
    }
  };
  add_ridges(problem.teacher.value(), 1, problem.hermite_degrees);
  add_ridges(particles, -1, {});
  sum += (mean * nearest + first) * nearest.transpose() + nearest * first.transpose() -
         mean * normal * normal.transpose();
  sum.diagonal().head(inputs).array() += mean;
  return density / length * sum;
}

}  // namespace

void fill_block(double outer, const Vector& gradient, const Matrix& curvature, dense::Out block) {
  const Index dim = gradient.size();
  block.topLeftCorner(dim, dim) = -outer * curvature;
  block.col(dim).head(dim) = -gradient;
  block.row(dim).head(dim) = -gradient;
  block(dim, dim) = 0;
}

SampleHessian sample_hessian(const Matrix& inputs, const Activation& activation, const Particles& particles,
                             const Vector& residual) {
  const Index rows = inputs.rows(), dim = particles.dim(), width = dim + 1;
  SampleHessian hessian{Matrix(rows, particles.count() * width), Matrix(particles.count() * width, width)};
  const Vector weights = residual / rows;
  const auto add_particles = [&](Index first, Index count) {
    Matrix values(count, rows), slopes(count, rows), curvature(dim, dim);
    activate(activation, particles.inner().middleRows(first, count), inputs, values, slopes);
    const Matrix bends = second_derivatives(activation, particles.inner().middleRows(first, count), inputs);
    for (Index k = 0; k < count; ++k) {
      const Index j = first + k;
      const double outer = particles.outer()[j];
      hessian.features.middleCols(j * width, dim) = (outer * slopes.row(k)).asDiagonal() * inputs;
      hessian.features.col(j * width + dim) = values.row(k);
      curvature.setZero();
      dense::add_column_products(bends.row(k).transpose().cwiseProduct(weights).asDiagonal() * inputs, inputs,
                                 curvature);
      fill_block(outer, dense::transposed_times(inputs, slopes.row(k).transpose().cwiseProduct(weights)),
                 curvature, hessian.blocks.middleRows(j * width, width));
    }
  };
  for_each_block({particles.count(), 16}, product(hessian.features.size(), width + 20), add_particles);
  return hessian;
}

// ReLU's ψ is [θ I; Θᵀ] times the gated input, whose moments are known.
Matrix population_gauss_newton(const Problem& problem, const Particles& particles) {
  if (!problem.flow.activation.is_relu()) return gaussian_gauss_newton(problem, particles);
  const Index count = particles.count(), dim = particles.dim(), width = dim + 1;
  const Matrix inner = particles.inner(), moments = gated_moments(inner, problem.encoding.bias);
  Matrix products(count * width, count * width);
  parallel_for(count, product(products.size(), 20), [&](Index j) {
    Matrix left(width, count * dim);
    left.topRows(dim) = particles.outer()[j] * moments.middleRows(j * dim, dim);
    left.row(dim) = inner.row(j) * moments.middleRows(j * dim, dim);
    for (Index k = 0; k < count; ++k) {
      auto block = products.block(j * width, k * width, width, width);
      block.leftCols(dim) = particles.outer()[k] * left.middleCols(k * dim, dim);
      block.col(dim).noalias() = left.middleCols(k * dim, dim).lazyProduct(inner.row(k).transpose());
    }
  });
  return products;
}

PopulationHessian population_hessian(const Problem& problem, const Particles& particles) {
  if (has_orbit_field(problem)) return differenced_hessian(problem, particles);
  Matrix gauss_newton = population_gauss_newton(problem, particles);
  if (!has_relu_fields(problem)) return {std::move(gauss_newton), gaussian_blocks(problem, particles)};
  const Index count = particles.count(), width = particles.dim() + 1;
  const Matrix gradients = make_field(problem)->potential_gradient(particles, particles.inner());
  Matrix blocks(count * width, width);
  parallel_for(count, product(gauss_newton.size(), 10), [&](Index j) {
    fill_block(particles.outer()[j], gradients.row(j), population_curvature(problem, particles, j),
               blocks.middleRows(j * width, width));
  });
  return {std::move(gauss_newton), std::move(blocks)};
}

}  // namespace rhoflow
