#include "models/deep/limit/family.hpp"
#include "support/dense.hpp"
#include "support/quadrature.hpp"

namespace rhoflow::deep {
namespace {

// With fewer, matching the moments would bend the nodes more than it steadies them.
constexpr Index fewest_nodes_per_coordinate = 8;

}  // namespace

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

// A net leaves the second moments to its few most distant nodes.
Matrix gaussian_nodes(Index count, Index dim, Index seed, Role role) {
  const Rows own = rows_of(role, count);
  if (dim == 0) return Matrix(own.count, 0);
  Matrix nodes = quadrature_nodes(count, 1, dim, false, seed)
                     .uniforms.middleRows(own.first, own.count)
                     .unaryExpr(&normal_quantile);
  return count >= fewest_nodes_per_coordinate * dim ? whitened(std::move(nodes)) : nodes;
}

}  // namespace rhoflow::deep
