#include "models/perceptron/limit/principal_axes.hpp"

#include <cmath>

#include "support/dense.hpp"
#include "support/frobenius.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {

PrincipalAxes::PrincipalAxes(const Data& data, bool keeps_kernels) : basis_(0, data.input_dim()) {
  const Matrix& rows = data.train.value().inputs;
  if (rows.rows() < rows.cols()) {
    extend(rows);
  } else {
    const Matrix scaled = rows / std::max(rows.cwiseAbs().maxCoeff(), 1e-300);
    Matrix moments = Matrix::Zero(rows.cols(), rows.cols());
    dense::add_column_products(scaled, scaled, moments);
    basis_ = dense::spectrum(std::move(moments)).vectors;
  }
  rank_ = basis_.rows();
  if (keeps_kernels && rank_ < rows.cols() && data.points.rows() > 0) extend(data.points);
}

Matrix PrincipalAxes::rest_of(Matrix inputs) const {
  if (basis_.rows() > 0) dense::add_product(dense::row_products(inputs, basis_), basis_, inputs, -1);
  return inputs;
}

// A direction in which the inputs reach less than this share of their size is rounding.
void PrincipalAxes::extend(const Matrix& inputs) {
  constexpr double negligible = 1e-12;
  const Matrix rest = rest_of(rest_of(inputs));
  const double least = negligible * frobenius(inputs);
  if (frobenius(rest) <= least) return;
  const auto [left, values, right] = dense::singular(rest);
  const Index count = std::min((values.array() > least).count(), basis_.cols() - basis_.rows());
  basis_.conservativeResize(basis_.rows() + count, Eigen::NoChange);
  basis_.bottomRows(count) = right.topRows(count);
}

Matrix PrincipalAxes::reduce(const Matrix& inputs) const {
  const Index axes = basis_.rows(), dim = basis_.cols();
  Matrix reduced = Matrix::Zero(inputs.rows(), std::min(axes + 1, dim));
  if (inputs.rows() == 0) return reduced;
  if (axes > 0) dense::row_products(inputs, basis_, reduced.leftCols(axes));
  if (axes < dim) reduced.col(axes) = rest_of(inputs).rowwise().stableNorm();
  return std::sqrt(product(reduced.cols()) / product(dim)) * reduced;
}

Matrix PrincipalAxes::with_reflections(const Matrix& inputs) const {
  if (basis_.rows() == basis_.cols()) return reduce(inputs);
  Matrix both = reduce(inputs).replicate(2, 1);
  both.bottomRightCorner(inputs.rows(), 1) *= -1;
  return both;
}

Data PrincipalAxes::reduce(const Data& data) const {
  Data reduced = data;
  reduced.points = reduce(data.points);
  for (auto* sample : {&reduced.train, &reduced.test}) {
    if (*sample) (*sample)->inputs = reduce((*sample)->inputs);
  }
  return reduced;
}

}  // namespace rhoflow::deep
