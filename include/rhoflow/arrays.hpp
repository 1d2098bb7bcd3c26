#pragma once

#include <Eigen/Core>

namespace rhoflow {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
/// Row-major, as in HDF5 and NumPy: one row is one input or one particle.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

using VectorView = Eigen::Map<const Vector>;
using MatrixView = Eigen::Map<const Matrix>;
using VectorSpan = Eigen::Map<Vector>;
using MatrixSpan = Eigen::Map<Matrix>;

}  // namespace rhoflow
