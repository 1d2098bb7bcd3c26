// An error δ in Θ changes φ(Θ) by at most φ(Θ) δ φ(Θ), and so f(x) by |δ| (1 + |φ(Θ) Θ(X, x)|) |φ(Θ) y|.
#include "models/perceptron/limit/lazy_flow.hpp"

#include <algorithm>
#include <cmath>

#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

constexpr double error_of_eigenvalues = 0x1p-50;
// What is left when terms of a variance cancel, over their size.
constexpr double error_of_variance = 1e-13;
// At rest an eigenvalue within the noise is 0, as repeated rows make it, if no other is within this factor.
constexpr double least_gap = 1000;
constexpr Index panel = 256;

// a bᵀ on all the threads.
Matrix products(const Matrix& a, const Matrix& b) {
  Matrix out(a.rows(), b.rows());
  for_each_block({a.rows(), panel}, product(out.size(), a.cols()), [&](Index first, Index count) {
    dense::row_products(a.middleRows(first, count), b, out.middleRows(first, count));
  });
  return out;
}

// Calls `task(first, count)` on the panels of rows of a lower triangle, the longest first.
template <class Task>
void for_each_panel(Index size, double depth, const Task& task) {
  const Blocks panels{size, panel};
  parallel_for(panels.count(), product(size, size, depth), [&](Index k) {
    task(panels.first(panels.count() - 1 - k), panels.length(panels.count() - 1 - k));
  });
}

// A shape in λ, of which the filters of consecutive frames each hold some amount.
struct Term {
  Index first_frame;
  Vector amounts, shape;
};

// ψ is smooth in t and λ, so a few shapes make up the filters of many frames. Frames are split until that
// holds for every entry, however small.
void separate(const dense::In& filters, Index first_frame, std::vector<Term>& terms) {
  constexpr double least_singular = 1e-15, allowed = 1e-12, tiny = 1e-300;
  const Index frames = filters.rows();
  if (frames == 1) return terms.push_back({first_frame, Vector::Ones(1), filters.row(0)});
  const Vector of_columns = filters.cwiseAbs().colwise().maxCoeff().cwiseMax(tiny);
  const Matrix shares = filters * of_columns.cwiseInverse().asDiagonal();
  const Vector of_rows = shares.cwiseAbs().rowwise().maxCoeff();
  const auto [left, values, right] =
      dense::singular(of_rows.cwiseMax(tiny).cwiseInverse().asDiagonal() * shares);
  const Index rank = (values.array() > least_singular * values[0]).count();
  const Matrix amounts = of_rows.asDiagonal() * left.leftCols(rank) * values.head(rank).asDiagonal();
  const Matrix shapes = right.topRows(rank) * of_columns.asDiagonal();
  Matrix gaps = filters;
  dense::add_product(amounts, shapes, gaps, -1);
  if (rank < frames && (gaps.array().abs() <= allowed * filters.array().abs()).all()) {
    for (Index k = 0; k < rank; ++k) terms.push_back({first_frame, amounts.col(k), shapes.row(k)});
    return;
  }
  separate(filters.topRows(frames / 2), first_frame, terms);
  separate(filters.bottomRows(frames - frames / 2), first_frame + frames / 2, terms);
}

double loss_error(double loss, double error, double variance) {
  return error * (std::sqrt(2 * loss) + error / 2) + error_of_variance * variance;
}

}  // namespace

LazyFlow::LazyFlow(const Recursion& recursion, const Config& config, const Data& data,
                   const std::vector<double>& times, const std::function<void()>& check_for_stop)
    : recursion_(recursion), inputs_(data.train.value().inputs) {
  const Sample& rows = data.train.value();
  const Index size = rows.size();
  LazyKernels kernels = recursion.among(inputs_);
  largest_ = kernels.tangent.diagonal().maxCoeff();
  dense::Spectrum spectrum = dense::spectrum(std::move(kernels.tangent));
  if (!spectrum.values.allFinite()) throw SolverFailure("the tangent kernel overflows");
  // Errors that are alike in all entries add up along the leading eigenvector.
  noise_ = error_of_eigenvalues * std::sqrt(size) * spectrum.values[0] + kernels.rounding * largest_;
  modes_ = std::move(spectrum.vectors);
  filters_ =
      mode_filters(config, data, settled(spectrum.values, std::isinf(times.back())), times, check_for_stop);
  targets_ = products(MatrixView(rows.targets.data(), size, rows.outputs()).transpose(), modes_);

  covariance_.setZero(size, size);
  for_each_panel(size, product(size), [&](Index first, Index count) {
    const Matrix half = dense::row_products(modes_.middleRows(first, count), kernels.covariance);
    dense::row_products(half, modes_.topRows(first + count),
                        covariance_.block(first, 0, count, first + count));
    for (Index i = first; i < first + count; ++i) {
      covariance_.row(i).head(i) *= 2;
      covariance_.row(i).tail(size - i - 1).setZero();
    }
  });
  const Vector of_targets =
      dense::times(filters_.of_targets.cwiseAbs2(), targets_.colwise().squaredNorm().transpose());
  const Vector of_start = dense::times(filters_.of_start.cwiseAbs2(), covariance_.diagonal().cwiseAbs());
  amplitudes_ = (of_targets + product(rows.outputs()) * of_start).cwiseSqrt();
  mean_amplitudes_ = of_targets.cwiseSqrt();
}

Vector LazyFlow::settled(const Vector& eigenvalues, bool comes_to_rest) const {
  if (!comes_to_rest) return eigenvalues.cwiseMax(0);
  const auto is_doubtful = [&](double value) { return value > noise_ && value < least_gap * noise_; };
  if (eigenvalues.minCoeff() <= noise_ && std::ranges::any_of(eigenvalues, is_doubtful)) {
    throw SolverFailure(
        "the tangent kernel's eigenvalues fall below rounding, which hides the state of rest; give "
        "solver.until a time");
  }
  return (eigenvalues.array() > noise_).select(eigenvalues, 0);
}

LazyFlow::Projected LazyFlow::project(const Matrix& points) const {
  const LazyKernels kernels = recursion_.between(points, inputs_);
  const double largest = std::max(largest_, kernels.tangent.cwiseAbs().maxCoeff());
  return {products(kernels.tangent, modes_), products(kernels.covariance, modes_),
          recursion_.variances(points), noise_ + kernels.rounding * largest};
}

// The product with Σ, which is most of the work, is taken for each term and not for each frame.
Matrix LazyFlow::variances_of(const Matrix& tangent) const {
  const Index points = tangent.rows(), size = tangent.cols();
  std::vector<Term> terms;
  separate(filters_.of_start, 0, terms);
  std::vector<Matrix> parts(terms.size());
  parallel_for(std::ssize(terms), product(terms.size(), points, size, size), [&](Index k) {
    const Term& term = terms[k];
    const Matrix loads = tangent * term.shape.asDiagonal();
    Matrix sums = Matrix::Zero(term.amounts.size(), points);
    for (Index first = 0; first < size; first += panel) {
      const Index count = std::min(panel, size - first), end = first + count;
      Matrix images = dense::row_products(loads.leftCols(end), covariance_.block(first, 0, count, end));
      images.array() *= tangent.middleCols(first, count).array();
      sums +=
          dense::row_products(filters_.of_start.block(term.first_frame, first, sums.rows(), count), images);
    }
    parts[k] = term.amounts.asDiagonal() * sums;
  });
  Matrix variances = Matrix::Zero(filters_.of_start.rows(), points);
  for (std::size_t k = 0; k < terms.size(); ++k)
    variances.middleRows(terms[k].first_frame, parts[k].rows()) += parts[k];
  return variances;
}

LazyFlow::AtPoints LazyFlow::at(const Matrix& points) const {
  const Projected seen = project(points);
  const Index frames = filters_.of_start.rows(), outputs = targets_.rows(), numbers = points.rows() * outputs;
  AtPoints found{Matrix(frames, numbers), Matrix(frames, numbers), variances_of(seen.tangent)};
  const Matrix crossed = seen.tangent.cwiseProduct(seen.covariance);
  parallel_for(frames, product(frames, seen.tangent.size(), outputs + 20), [&](Index frame) {
    const Matrix loads = seen.tangent * filters_.of_targets.row(frame).asDiagonal();
    found.mean.row(frame) = dense::row_products(loads, targets_).reshaped<Eigen::RowMajor>();
    const Vector errors = seen.noise * mean_amplitudes_[frame] * (1 + loads.rowwise().norm().array());
    found.error.row(frame) = errors.replicate(1, outputs).reshaped<Eigen::RowMajor>();
    const double kept = filters_.share_of_start[frame];
    const Vector own =
        kept * (kept * seen.variances - 2 * dense::times(crossed, filters_.of_start.row(frame)));
    found.variance.row(frame) = (own.transpose() + found.variance.row(frame)).cwiseMax(0);
  });
  return found;
}

LazyFlow::MeanLoss LazyFlow::training_loss() const {
  const auto rows = product(modes_.rows()), outputs = product(targets_.rows());
  const Vector squares =
      dense::times(filters_.targets_left.cwiseAbs2(), targets_.colwise().squaredNorm().transpose()) +
      outputs * dense::times(filters_.start_left.cwiseAbs2(), covariance_.diagonal());
  MeanLoss loss{squares.cwiseMax(0) / (2 * rows), Vector(squares.size())};
  for (Index frame = 0; frame < squares.size(); ++frame) {
    loss.error[frame] = loss_error(loss.value[frame], 2 * noise_ * amplitudes_[frame] / std::sqrt(rows),
                                   outputs * covariance_.trace() / rows);
  }
  return loss;
}

// Only the sum of the rows' variances is needed, and one Gram matrix gives that at every time.
LazyFlow::MeanLoss LazyFlow::loss_on(const Sample& sample) const {
  const Projected seen = project(sample.inputs);
  const Index size = modes_.rows();
  Matrix pairs = Matrix::Zero(size, size);
  for_each_panel(size, product(sample.size()), [&](Index first, Index count) {
    dense::add_column_products(seen.tangent.middleCols(first, count), seen.tangent.leftCols(first + count),
                               pairs.block(first, 0, count, first + count));
  });
  const Vector reach = dense::times(filters_.of_targets.cwiseAbs2(), pairs.diagonal());
  pairs.array() *= covariance_.array();
  const Vector crossed = seen.tangent.cwiseProduct(seen.covariance).colwise().sum();
  const Matrix& filters = filters_.of_start;
  const auto kept = filters_.share_of_start.array();
  const Vector variance = products(filters, pairs).cwiseProduct(filters).rowwise().sum().array() +
                          kept * (kept * seen.variances.sum() - 2 * dense::times(filters, crossed).array());

  const auto rows = product(sample.size()), outputs = product(sample.outputs());
  const MatrixView targets(sample.targets.data(), sample.size(), sample.outputs());
  MeanLoss loss{Vector(variance.size()), Vector(variance.size())};
  for (Index frame = 0; frame < variance.size(); ++frame) {
    const double misfit = (dense::row_products(seen.tangent, coefficients(frame)) - targets).squaredNorm();
    const double load = 1 + std::sqrt(reach[frame] / rows);
    loss.value[frame] = (misfit + outputs * std::max(variance[frame], 0.0)) / (2 * rows);
    loss.error[frame] = loss_error(loss.value[frame], seen.noise * amplitudes_[frame] * load,
                                   outputs * load * load * seen.variances.mean());
  }
  return loss;
}

}  // namespace rhoflow::deep
