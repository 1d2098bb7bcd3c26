#include "solvers/two_layer/characteristics/approximate_jacobian.hpp"

#include <algorithm>
#include <cmath>

#include "models/two_layer/kinks/arc.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// Each matrix is limited to 4096² numbers, or 128 MB. Beyond that the rank is capped, and steps shorten.
constexpr Index largest_full_rank = 4096;
constexpr Index most_numbers = largest_full_rank * largest_full_rank;
constexpr Index batch_rows = 64;
// How many times faster a multiplication is in a matrix product than in an advection, as WalkerPool::cost()
// counts them.
constexpr double product_advantage = 2;

// The Cholesky factor of matrix + ridge × I. If rounding makes that indefinite, the ridge is increased.
Matrix factor_with_ridge(const Matrix& matrix, double ridge) {
  const double rounding = 1e-15 * matrix.diagonal().cwiseAbs().sum() + 1e-300;
  for (double extra = 0; std::isfinite(extra); extra = std::max(100 * extra, rounding)) {
    Matrix factor = matrix;
    factor.diagonal().array() += ridge + extra;
    if (dense::factor_cholesky(factor)) return factor;
  }
  return Matrix::Identity(matrix.rows(), matrix.cols());
}

}  // namespace

double ApproximateJacobian::kernel_moment(ParticleView particles) const {
  const Flow& flow = problem_.flow;
  return (flow.trains_outer ? inner_moment(particles) : 0) +
         (flow.trains_inner ? outer_moment(particles) : 0);
}

Index ApproximateJacobian::highest_rank() const {
  const Index rows = problem_.train->size();
  return std::min(rows, std::max<Index>(8, most_numbers / rows));
}

void ApproximateJacobian::add_products(const Eigen::Ref<const Matrix>& features, MatrixSpan sum) const {
  if (features.rows() == 0) return;
  if (is_full()) return dense::add_gram(features, sum);
  dense::add_column_products(features(Eigen::indexing::all, landmarks_), features, sum);
}

// Adds three sums of outer products to `sums`: of the activations, of the gates, and of the gated inputs
// along each direction in which sliding prevents motion. The last entry counts those directions.
void ApproximateJacobian::add_particles(ParticleView particles, Index first, Index count,
                                        const FrozenResidual& residual, double negligible, VectorSpan sums) {
  const Matrix& inputs = problem_.train->inputs;
  const Index rows = inputs.rows();
  const auto sum = [&](Index part) { return MatrixSpan(sums.data() + part * rank() * rows, rank(), rows); };
  Matrix activations(batch_rows, rows), gates(batch_rows, rows),
      held(batch_rows + planes_.dim(), inputs.cols());
  std::vector<Index> holders;
  Index filled = 0;

  const auto flush = [&] {
    add_products(activations.topRows(filled), sum(0));
    add_products(gates.topRows(filled), sum(1));
    Matrix along = dense::row_products(held.topRows(std::ssize(holders)), inputs);
    for (Index k = 0; k < along.rows(); ++k) along.row(k).array() *= gates.row(holders[k]).array();
    add_products(along, sum(2));
    filled = 0;
    holders.clear();
  };
  walker_pool_.visit(particles, first, count, residual, [&](const WalkerPool::Visit& visit) {
    const double root_mass = std::sqrt(particles.mass()[visit.particle]);
    const double inner = problem_.flow.trains_outer ? root_mass * visit.inner_length : 0;
    const double outer =
        problem_.flow.trains_inner ? root_mass * std::abs(particles.outer()[visit.particle]) : 0;
    if (visit.inner_length == 0 || std::max(inner, outer) <= negligible) return;
    for (Index i = 0; i < rows; ++i) {
      const Planes::Row& row = planes_.rows()[i];
      const double height = row.plane < 0 ? 0 : row.length * visit.heights[row.plane];
      activations(filled, i) = inner * std::max(height, planes_.leak() * height);
      gates(filled, i) = height > on_plane * std::abs(row.length) ? outer : planes_.leak() * outer;
    }
    visit.walker.settle_in_place();
    const Matrix basis = visit.walker.gates().sliding_set().basis();
    held.middleRows(std::ssize(holders), basis.rows()) = basis;
    sums[sums.size() - 1] += static_cast<double>(basis.rows());
    holders.insert(holders.end(), basis.rows(), filled);
    if (++filled == batch_rows || std::ssize(holders) >= batch_rows) flush();
  });
  flush();
}

void ApproximateJacobian::measure(ParticleView particles, const Vector& residual, Index wanted_rank) {
  const Matrix& inputs = problem_.train->inputs;
  const Index rows = inputs.rows();
  landmarks_ = random_subset(rows, wanted_rank, 0, Purpose::kernel_points);
  step_ = 0;

  const FrozenResidual frozen(planes_, residual);
  const double negligible =
      1e-8 * std::sqrt(kernel_moment(particles) / static_cast<double>(particles.total()));
  const Index size = rank() * rows;
  const Blocks blocks = Blocks::at_most(std::clamp<Index>(2'000'000 / size, 2, 16), particles.count, 128);
  walker_pool_.prepare();
  Vector sums =
      sum_over_blocks(blocks, 3 * size + 1, product(particles.count, product(size) + walker_pool_.cost()),
                      [&](Index first, Index count, VectorSpan part) {
                        add_particles(particles, first, count, frozen, negligible, part);
                      });
  ranks_of(particles).add_up(sums);
  const auto sum = [&](Index part) { return MatrixView(sums.data() + part * size, rank(), rows); };
  const Matrix products = dense::row_products(inputs(landmarks_, Eigen::indexing::all), inputs);
  kernel_ = (sum(0) + sum(1).cwiseProduct(products) - sum(2)) / rows;
  if (is_full()) dense::mirror(kernel_);
  if (problem_.flow.weight_decay > 0) {
    radial_ = (problem_.flow.trains_both() ? 2.0 : 0.0) / static_cast<double>(rows) * sum(0);
    if (is_full()) dense::mirror(radial_);
  }

  const double slides = sums[3 * size] / static_cast<double>(particles.total());
  const double per_particle =
      product(2 + slides, size) / (is_full() ? 2 : 1) + product(slides, inputs.size());
  cost_in_advections_ = 1 + per_particle / (product_advantage * walker_pool_.cost());
}

bool ApproximateJacobian::accounts_for(const Vector& change, double distance, double noise) const {
  for (Index k = 0; k < rank(); ++k) {
    const double diagonal = std::abs(kernel_(k, landmarks_[k])) * static_cast<double>(change.size());
    if (std::abs(change[landmarks_[k]]) > std::sqrt(diagonal) * distance + noise) return false;
  }
  return true;
}

void ApproximateJacobian::set_step(double step, const Vector& curvature) {
  // apply() and solve() divide by √D, so D gets a floor relative to its largest entry. In that maximum each
  // row is weighted by its kernel entries, because a row at which no particle is active keeps ℓ″ = ¼ while
  // the others' tends to 0.
  const Vector reach = kernel_.cwiseAbs().colwise().maxCoeff();
  const double largest = curvature.cwiseProduct(reach).maxCoeff() / (reach.maxCoeff() + 1e-300);
  root_curvature_ = curvature.cwiseMax(std::max(1e-8 * largest, 1e-200)).cwiseSqrt();
  step_ = 0;
  set_step(step);
}

void ApproximateJacobian::set_step(double step) {
  // If factoring costs over a quarter of an advection, round the step to a power of 2^(1/3), so that similar
  // steps reuse one factorisation. A coarser grid would factor less often, and converge more slowly.
  const double factoring = product(rank(), rank(), problem_.train->size()) * (is_full() ? 1.0 / 6 : 1);
  const bool is_costly =
      factoring > product(problem_.start.total(), walker_pool_.cost(), product_advantage) / 4;
  if (is_costly) step = std::exp2(std::round(3 * std::log2(step)) / 3);
  if (step == step_) return;

  // With weight decay, the response through a particle's direction saturates as (1 − e^(−κh))/κ. That through
  // a balanced particle's length keeps growing as h.
  const double damped = damped_time(problem_.flow.weight_decay, step);
  response_ = damped * kernel_;
  if (problem_.flow.weight_decay > 0) response_ += (step - damped) * radial_;
  missed_ = 0;
  if (is_full()) {
    if (root_curvature_.size() > 0)
      response_ = root_curvature_.asDiagonal() * response_ * root_curvature_.asDiagonal();
    factor_ = factor_with_ridge(stage_weight * response_, 1);
  } else {
    factor_low_rank();
  }
  step_ = step;
}

void ApproximateJacobian::factor_low_rank() {
  const Matrix among = response_(Eigen::indexing::all, landmarks_);
  const Matrix root = factor_with_ridge(among, 1e-13 * among.trace());
  dense::solve_lower(root, response_);
  if (root_curvature_.size() > 0) response_ *= root_curvature_.asDiagonal();
  factor_ = factor_with_ridge(stage_weight * dense::row_products(response_, response_), 1);
  // The last Cholesky pivots estimate a typical row's diagonal entry in Z minus its Nyström approximation.
  // Times n that is the missed trace, which is assumed to be spread over rank/4 eigenvalues.
  const double unexplained = root.diagonal().tail((rank() + 3) / 4).cwiseAbs2().mean();
  missed_ = 4 * unexplained * static_cast<double>(response_.cols()) / static_cast<double>(rank());
  if (root_curvature_.size() > 0) missed_ *= root_curvature_.cwiseAbs2().mean();
}

Vector ApproximateJacobian::apply(const Vector& vector) const {
  if (root_curvature_.size() == 0) return apply_symmetric(vector);
  return root_curvature_.cwiseProduct(apply_symmetric(vector.cwiseQuotient(root_curvature_)));
}

double ApproximateJacobian::energy(const Vector& vector) const {
  const Vector scaled = root_curvature_.size() == 0 ? vector : Vector(vector.cwiseQuotient(root_curvature_));
  return std::max(0.0, scaled.dot(apply_symmetric(scaled))) + missed_ / 2 * scaled.squaredNorm();
}

Vector ApproximateJacobian::solve(Vector vector) const {
  if (root_curvature_.size() == 0) return solve_symmetric(std::move(vector));
  return root_curvature_.cwiseProduct(solve_symmetric(vector.cwiseQuotient(root_curvature_)));
}

Vector ApproximateJacobian::apply_symmetric(const Vector& vector) const {
  const Vector image = dense::times(response_, vector);
  return is_full() ? image : dense::transposed_times(response_, image);
}

Vector ApproximateJacobian::solve_symmetric(Vector vector) const {
  if (is_full()) {
    dense::solve_cholesky(factor_, vector);
    return vector;
  }
  Vector image = dense::times(response_, vector);
  dense::solve_cholesky(factor_, image);
  return vector - stage_weight * dense::transposed_times(response_, image);
}

}  // namespace rhoflow
