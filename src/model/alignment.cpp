#include "model/alignment.hpp"

#include <cmath>

#include "support/dense.hpp"
#include "support/frobenius.hpp"

namespace rhoflow {

// A subset of the rows keeps their order.
std::optional<Matrix> targets_of_rows_at_points(const Data& data) {
  const Sample& rows = data.train.value();
  Matrix targets(data.points.rows(), rows.outputs());
  Index point = 0;
  for (Index i = 0; i < rows.size() && point < targets.rows(); ++i) {
    if (rows.inputs.row(i) == data.points.row(point))
      targets.row(point++) = rows.targets.segment(i * rows.outputs(), rows.outputs());
  }
  return point == targets.rows() ? std::optional(targets) : std::nullopt;
}

double alignment(const Matrix& kernel, const std::optional<Matrix>& targets) {
  if (!targets) return std::nan("");
  const Matrix outputs = targets->transpose() / frobenius(*targets);
  return dense::row_products(outputs, kernel).cwiseProduct(outputs).sum() /
         (frobenius(kernel) * frobenius(dense::row_products(outputs, outputs)));
}

}  // namespace rhoflow
