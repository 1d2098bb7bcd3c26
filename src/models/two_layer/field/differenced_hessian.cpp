// The population's Hessian from differences of its field, for fields that have no closed form of it. It is
// good to about six digits, which is all that Newton's method needs.
#include "models/two_layer/field/hessian.hpp"
#include "models/two_layer/field/pull_field.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/cancel.hpp"

namespace rhoflow {
namespace {

// A particle at 0 borrows the size of the largest.
Vector steps_of(const Particles& particles) {
  constexpr double relative_step = 1e-6;
  const Vector lengths = particles.inner().rowwise().norm();
  const double largest = lengths.maxCoeff();
  return relative_step *
         (lengths.array() > least_living).select(lengths, largest > least_living ? largest : 1);
}

}  // namespace

PopulationHessian differenced_hessian(const Problem& problem, const Particles& particles) {
  const std::unique_ptr<Field> made = make_field(problem);
  auto& field = dynamic_cast<PullField&>(*made);
  const Index count = particles.count(), dim = particles.dim(), width = dim + 1;
  const Matrix inner = particles.inner();
  const Vector steps = steps_of(particles);
  PopulationHessian hessian{Matrix(count * width, count * width), Matrix(count * width, width)};

  // A column is E[ψ_j v] for every j, where v is a derivative of one neuron: a network of one or two.
  const Matrix of_target = field.residual_pulls({.dim = dim}, inner);
  for (Index column = 0; column < count * width; ++column) {
    check_cancelled();
    const Index k = column / width, component = column % width;
    Particles derivative(inner.row(k).replicate(2, 1), Eigen::Vector2d(1, 0), Vector::Ones(2));
    double factor = 1;
    if (component < dim) {
      derivative.inner().col(component) += Eigen::Vector2d(steps[k], -steps[k]);
      derivative.outer() << 1, -1;
      factor = particles.outer()[k] / (2 * steps[k]);
    }
    Matrix products = factor * (of_target - field.residual_pulls(derivative, inner));
    products.leftCols(dim) = particles.outer().asDiagonal() * products.leftCols(dim);
    hessian.gauss_newton.row(column) = VectorView(products.data(), products.size());
  }
  hessian.gauss_newton = (hessian.gauss_newton + hessian.gauss_newton.transpose()).eval() / 2;

  const Matrix pulls = field.residual_pulls(particles, inner);
  std::vector<Matrix> curvatures(count, Matrix(dim, dim));
  for (Index component = 0; component < dim; ++component) {
    const Matrix shift = steps * Vector::Unit(dim, component).transpose();
    const Matrix change =
        field.residual_pulls(particles, inner + shift) - field.residual_pulls(particles, inner - shift);
    for (Index j = 0; j < count; ++j) curvatures[j].row(component) = change.row(j).head(dim) / (2 * steps[j]);
  }
  for (Index j = 0; j < count; ++j) {
    fill_block(particles.outer()[j], pulls.row(j).head(dim), (curvatures[j] + curvatures[j].transpose()) / 2,
               hessian.blocks.middleRows(j * width, width));
  }
  return hessian;
}

}  // namespace rhoflow
