#include "solvers/two_layer/implicit/newton_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/field/hessian.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

class NewtonMatrix::Factor {
 public:
  virtual ~Factor() = default;
  virtual Vector solve(Vector b) const = 0;

  bool is_positive_definite = false;
};

namespace {

Index unknowns(const Problem& problem) {
  return problem.start.total() * (problem.dim() + 1);
}

bool has_fewer_rows(const Problem& problem) {
  return problem.train && problem.train->size() < unknowns(problem);
}

// On a sphere a particle's block is P (H − λ) P, where λ = Θ·∇J/|Θ|² and P projects on the tangent.
void restrict_to_sphere(const Particles& particles, Index j, double weight_decay, dense::Out block) {
  const Index dim = particles.dim();
  if (const double length = inner_norm(particles, j); length > 0) {
    // The last row holds −∇Φ.
    const double radial = -block.row(dim).head(dim).dot(inner_direction(particles, j));
    block.diagonal().head(dim).array() -= weight_decay - particles.outer()[j] * radial / length;
  }
  for (int side = 0; side < 2; ++side) {
    project_on_tangent(particles, j, block.leftCols(dim));
    block.transposeInPlace();
  }
}

// The lower triangle of a bᵀ, on all threads.
Matrix lower_products(const Matrix& a, const Matrix& b) {
  Matrix products = Matrix::Zero(a.rows(), a.rows());
  for_each_block({a.rows(), 64}, product(a.size(), a.rows()) / 2, [&](Index first, Index count) {
    dense::row_products(a.middleRows(first, count), b.topRows(first + count),
                        products.block(first, 0, count, first + count));
  });
  return products;
}

// The whole matrix: `blocks` on the diagonal, plus the lower triangle of `coupling`.
class DenseFactor : public NewtonMatrix::Factor {
 public:
  DenseFactor(const Matrix& blocks, Matrix coupling) : factor_(std::move(coupling)) {
    const Index width = blocks.cols();
    for (Index first = 0; first < blocks.rows(); first += width)
      factor_.block(first, first, width, width) += blocks.middleRows(first, width);
    is_positive_definite = factor_.allFinite() && dense::factor_cholesky(factor_);
  }

  Vector solve(Vector b) const override {
    dense::solve_cholesky(factor_, b);
    return b;
  }

 private:
  Matrix factor_;
};

// A + GᵀG for a block-diagonal A and a wide G, by Woodbury's identity with C = I + G A⁻¹ Gᵀ. The sum is
// positive definite exactly if C has as many negative eigenvalues as A (Haynsworth's inertia formula).
class WoodburyFactor : public NewtonMatrix::Factor {
 public:
  WoodburyFactor(Matrix blocks, const Matrix& wide)
      : inverses_(std::move(blocks)), solved_(wide.rows(), wide.cols()) {
    const Index width = inverses_.cols(), count = inverses_.rows() / width;
    Eigen::VectorX<Index> negatives(count);
    parallel_for(count, product(count, width, width, wide.rows() + 1000), [&](Index j) {
      auto block = inverses_.middleRows(j * width, width);
      const dense::Spectrum spectrum = dense::spectrum(block);
      negatives[j] = (spectrum.values.array() < 0).count();
      block = spectrum.vectors.transpose() * spectrum.values.cwiseInverse().asDiagonal() * spectrum.vectors;
      dense::row_products(wide.middleCols(j * width, width), block, solved_.middleCols(j * width, width));
    });
    if (negatives.sum() > wide.rows() || !solved_.allFinite()) return;
    capacitance_ = lower_products(wide, solved_);
    capacitance_.diagonal().array() += 1;
    if (negatives.sum() == 0) {
      is_positive_definite = dense::factor_cholesky(capacitance_);
      return;
    }
    spectrum_ = dense::spectrum(std::move(capacitance_));
    is_positive_definite = (spectrum_.values.array() < 0).count() == negatives.sum();
  }

  Vector solve(Vector b) const override {
    Vector rows = dense::times(solved_, b);
    if (spectrum_.values.size() == 0) {
      dense::solve_cholesky(capacitance_, rows);
    } else {
      rows = dense::transposed_times(spectrum_.vectors,
                                     dense::times(spectrum_.vectors, rows).cwiseQuotient(spectrum_.values));
    }
    Vector solution = -dense::transposed_times(solved_, rows);
    const Index width = inverses_.cols();
    for (Index first = 0; first < b.size(); first += width)
      solution.segment(first, width) +=
          inverses_.middleRows(first, width).lazyProduct(b.segment(first, width));
    return solution;
  }

 private:
  Matrix inverses_;
  Matrix solved_;       // G A⁻¹
  Matrix capacitance_;  // Cholesky's factor of C, unless it needs its spectrum.
  dense::Spectrum spectrum_;
};

}  // namespace

NewtonMatrix::NewtonMatrix(const Problem& problem, const Particles& particles, const Vector& residual,
                           double a)
    : count_(particles.count()), width_(particles.dim() + 1) {
  const Flow& flow = problem.flow;
  Vector rates = Vector::Constant(width_, flow.trains_inner ? flow.inner_rate : 0);
  rates[width_ - 1] = flow.trains_outer ? flow.outer_rate : 0;
  root_rates_ = rates.cwiseSqrt().replicate(count_, 1);
  root_masses_ = particles.mass().cwiseSqrt().transpose().replicate(width_, 1).reshaped();
  const Vector units = root_masses_.cwiseProduct(root_rates_);

  if (!problem.train) {
    PopulationHessian hessian = population_hessian(problem, particles);
    scale_blocks(particles, flow, a, hessian.blocks);
    if (flow.spherical) project_symmetric(particles, hessian.gauss_newton);
    hessian.gauss_newton = (a * units).asDiagonal() * hessian.gauss_newton * units.asDiagonal();
    factor_ = std::make_unique<DenseFactor>(hessian.blocks, std::move(hessian.gauss_newton));
    return;
  }
  SampleHessian hessian = sample_hessian(problem.train->inputs, flow.activation, particles, residual);
  scale_blocks(particles, flow, a, hessian.blocks);
  features_ = std::move(hessian.features);
  if (flow.spherical) project_columns(particles, features_);
  features_ *= (units / std::sqrt(residual.size())).asDiagonal();
  curvature_ =
      curvature_of(flow, *problem.train, residual, [&]() -> ParticleView { return particles; }).cwiseMax(0);
  const auto weighted = (a * curvature_).cwiseSqrt().eval();
  if (has_fewer_rows(problem)) {
    factor_ = std::make_unique<WoodburyFactor>(std::move(hessian.blocks), weighted.asDiagonal() * features_);
  } else {
    const Matrix columns = features_.transpose() * weighted.asDiagonal();
    factor_ = std::make_unique<DenseFactor>(hessian.blocks, lower_products(columns, columns));
  }
}

NewtonMatrix::~NewtonMatrix() = default;

// Turns each diagonal block of H into that of I + aH. A dead particle keeps only weight decay: 0 may be an
// unstable point, but the particle cannot leave it.
void NewtonMatrix::scale_blocks(const Particles& particles, const Flow& flow, double a,
                                Matrix& blocks) const {
  const auto root_rates = root_rates_.head(width_).asDiagonal();
  for (Index j = 0; j < count_; ++j) {
    auto block = blocks.middleRows(j * width_, width_);
    if (!is_living(particles, j)) block.setZero();
    block.diagonal().array() += flow.weight_decay;
    if (flow.spherical) restrict_to_sphere(particles, j, flow.weight_decay, block);
    block = a * (root_rates * block * root_rates);
    block.diagonal().array() += 1;
  }
}

bool NewtonMatrix::is_positive_definite() const {
  return factor_->is_positive_definite;
}

Vector NewtonMatrix::to_metric(const Vector& weights) const {
  Vector values(weights.size());
  MatrixSpan(values.data(), count_, width_) << MatrixView(weights.data(), count_, width_ - 1),
      weights.tail(count_);
  return (root_rates_.array() > 0).select(values.array() * root_masses_.array() / root_rates_.array(), 0);
}

Vector NewtonMatrix::from_metric(const Vector& values) const {
  const Vector scaled = values.array() * root_rates_.array() / root_masses_.array();
  const MatrixView by_particle(scaled.data(), count_, width_);
  Vector weights(values.size());
  MatrixSpan(weights.data(), count_, width_ - 1) = by_particle.leftCols(width_ - 1);
  weights.tail(count_) = by_particle.col(width_ - 1);
  return weights;
}

Vector NewtonMatrix::solve(const Vector& b) const {
  return from_metric(factor_->solve(to_metric(b)));
}

Vector NewtonMatrix::velocity_of(const Vector& residual) const {
  return from_metric(dense::transposed_times(features_, residual) / std::sqrt(residual.size()));
}

Vector NewtonMatrix::residual_lost_in(const Vector& move) const {
  return std::sqrt(curvature_.size()) * curvature_.cwiseProduct(dense::times(features_, to_metric(move)));
}

double NewtonMatrix::factoring_cost(const Problem& problem) {
  // Costs in the velocity's multiplications. LAPACK and the closed forms are slower per operation, and small
  // matrices far slower.
  constexpr double of_product = 2, of_gaussian_pair = 4e4, of_block = 3e5;
  const auto size = static_cast<double>(unknowns(problem)),
             count = static_cast<double>(problem.start.total());
  const double width = size / count;
  if (!problem.train) return of_product * size * size * (size / 6 + 200) + count * count * of_gaussian_pair;
  const auto rows = static_cast<double>(problem.train->size());
  const double order = std::min(rows, size);
  const double of_blocks = has_fewer_rows(problem) ? count * (of_block + 20 * width * width * width) : 0;
  return of_blocks + of_product * (rows * size * (order / 2 + 2 * width + 200) + order * order * order / 6);
}

double NewtonMatrix::solving_cost(const Problem& problem) {
  // Matrix–vector products are limited by memory bandwidth.
  constexpr double of_entry = 15;
  const Index size = unknowns(problem);
  return of_entry * (problem.train ? product(4, problem.train->size(), size) : product(size, size));
}

double NewtonMatrix::bytes(const Problem& problem) {
  const Index size = unknowns(problem), rows = problem.train ? problem.train->size() : size;
  return product(4, size, std::max(rows, problem.dim()), sizeof(double));
}

}  // namespace rhoflow
