#include "models/deep/limit/family.hpp"
#include "support/dense.hpp"
#include "support/quadrature.hpp"

namespace rhoflow::deep {

Matrix whitened(Matrix nodes) {
  nodes.rowwise() -= nodes.colwise().mean().eval();
  Matrix covariance = Matrix::Zero(nodes.cols(), nodes.cols());
  dense::add_column_products(nodes, nodes, covariance, 1 / static_cast<double>(nodes.rows()));
  const auto [variances, axes] = dense::spectrum(covariance);
  const Matrix along_axes =
      dense::row_products(nodes, axes) * variances.cwiseSqrt().cwiseInverse().asDiagonal();
  nodes.setZero();
  dense::add_product(along_axes, axes, nodes);
  return nodes;
}

Matrix gaussian_nodes(Index count, Index dim, Index seed) {
  if (dim == 0) return Matrix(count, 0);
  return quadrature_points(count, dim, seed).unaryExpr(&normal_quantile);
}

}  // namespace rhoflow::deep
