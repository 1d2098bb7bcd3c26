#include "models/two_layer/limit/proposal.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

#include "models/two_layer/limit/start_law.hpp"
#include "support/cancel.hpp"
#include "support/parallel.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// The components of a fitted mixture, and how many of them stay the base law. More components fit more modes,
// and leave fewer Sobol points to each. The fixed ones bound every weight by 16/2.
constexpr Index all_components = 16, fixed_components = 2;

// The softmax and the log-sum-exp of each row.
std::pair<Matrix, Vector> normalised_exponentials(const Matrix& logs) {
  const Vector largest = logs.rowwise().maxCoeff();
  const Matrix shares = (logs.colwise() - largest).array().exp();
  const Vector sums = shares.rowwise().sum();
  return {shares.array().colwise() / sums.array(), largest.array() + sums.array().log()};
}

}  // namespace

ImportanceNodes ImportanceNodes::half(Index which) const {
  const Index count = points.rows() / 2, first = which * count;
  return {points.middleRows(first, count), log_weights.segment(first, count).array() + std::numbers::ln2,
          uniforms.middleRows(first, count)};
}

Proposal::Proposal(Index dim, bool is_on_sphere)
    : dim_(dim), is_on_sphere_(is_on_sphere), components_{{Vector::Zero(dim), Matrix::Identity(dim, dim)}} {}

Matrix Proposal::distances(const Matrix& points) const {
  Matrix squares(points.rows(), components_.size());
  for (Index k = 0; k < squares.cols(); ++k) {
    check_cancelled();
    Eigen::MatrixXd centred = points.transpose().colwise() - components_[k].mean;
    components_[k].root.triangularView<Eigen::Lower>().solveInPlace(centred);
    squares.col(k) = centred.colwise().squaredNorm();
  }
  return squares;
}

// The direction u of N(0, C) has the density |C|^(−1/2) (u·C⁻¹u)^(−d/2), against the uniform one.
Matrix Proposal::log_densities(const Matrix& points, const Matrix& distances) const {
  Matrix logs = is_on_sphere_ ? Matrix(-product(dim_) / 2 * distances.array().log())
                              : Matrix(-(distances.colwise() - points.rowwise().squaredNorm()) / 2);
  for (Index k = 0; k < logs.cols(); ++k)
    logs.col(k).array() -= components_[k].root.diagonal().array().log().sum();
  return logs;
}

ImportanceNodes Proposal::nodes(Index count, Index seed) const {
  const Index kinds = std::ssize(components_), radii = is_on_sphere_ ? 0 : 1;
  ImportanceNodes all{Matrix(count, dim_), Vector::Zero(count), Matrix(count, 2)};
  for (Index k = 0; k < kinds; ++k) {
    const auto own_seed = static_cast<Index>(Random(seed, Purpose::quadrature, k, 1).bits() >> 1);
    const QuadratureNodes own = quadrature_nodes(count / kinds, dim_, radii + 2, true, own_seed);
    const Matrix turned = own.directions * components_[k].root.transpose();
    for (Index j = 0; j < turned.rows(); ++j) {
      const Index row = j * kinds + k;
      all.uniforms.row(row) = own.uniforms.row(j).tail(2);
      if (is_on_sphere_) {
        all.points.row(row) = turned.row(j).normalized();
        continue;
      }
      const WeightedLength radius = gaussian_length(dim_, own.uniforms(j, 0));
      all.points.row(row) = components_[k].mean.transpose() + std::sqrt(dim_) * radius.value * turned.row(j);
      all.log_weights[row] = std::log(radius.weight);
    }
  }
  all.log_weights -= normalised_exponentials(log_densities(all.points, distances(all.points))).second;
  all.log_weights.array() -= std::log(count / kinds);
  return all;
}

void Proposal::fit(const Matrix& points, const Vector& masses) {
  constexpr int iterations = 4;
  // Covariances are inflated by this. Too narrow a Gaussian leaves the law's tails to a few heavy nodes, and
  // too wide a one wastes nodes.
  constexpr double widening = 1.3;
  // New components start at even quantiles of the mass.
  components_.resize(std::max<std::size_t>(components_.size(), fixed_components), components_[0]);
  double before = 0;
  for (Index j = 0; j < points.rows(); before += masses[j++]) {
    while (product(components_.size() - fixed_components) + 0.5 <
           (before + masses[j]) / masses.sum() * (all_components - fixed_components)) {
      Component& fresh = components_.emplace_back(components_[0]);
      if (!is_on_sphere_) fresh.mean = points.row(j);
      if (is_on_sphere_)
        fresh.root = (fresh.root + 3 * points.row(j).transpose() * points.row(j)).llt().matrixL();
    }
  }
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Matrix squares = distances(points),
                 shares = normalised_exponentials(log_densities(points, squares)).first;
    for (Index k = fixed_components; k < all_components; ++k) {
      Component& component = components_[k];
      Vector own = shares.col(k).cwiseProduct(masses);
      if (!(own.sum() > 1e-200)) continue;
      own /= own.sum();
      // Shrink towards the old covariance, which counts as d nodes against the effective sample size.
      const double trust = 1 / (1 + product(dim_) * own.squaredNorm());
      if (!is_on_sphere_) component.mean = points.transpose() * own;
      // On the sphere this is Tyler's (1987) estimate of the covariance.
      own = is_on_sphere_ ? Vector(dim_ * own.cwiseQuotient(squares.col(k))) : Vector(widening * own);
      const Matrix centred = points.rowwise() - component.mean.transpose();
      const Eigen::LLT<Eigen::MatrixXd> factor(trust * centred.transpose() * own.asDiagonal() * centred +
                                               (1 - trust) * component.root * component.root.transpose());
      if (factor.info() == Eigen::Success) component.root = factor.matrixL();
    }
  }
}

}  // namespace rhoflow
