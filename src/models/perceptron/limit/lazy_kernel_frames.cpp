#include "models/perceptron/limit/lazy_kernel_frames.hpp"

#include <cmath>

#include "commands/limit/records.hpp"
#include "models/perceptron/limit/recursion.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// With every weight times s, a homogeneous network has s^l times the features in its hidden layer l.
LayerKernels shrunk(LayerKernels kernels, double shrinkage) {
  const Index depth = std::ssize(kernels.of_features);
  for (Matrix& part : kernels.parts) part *= std::pow(shrinkage, 2 * depth);
  kernels.movement.resize(depth);
  for (Index layer = 0; layer < depth; ++layer) {
    kernels.of_features[layer] *= std::pow(shrinkage, 2 * (layer + 1));
    kernels.movement[layer] = 1 - std::pow(shrinkage, layer + 1);
  }
  return kernels;
}

}  // namespace

LazyKernelFrames::LazyKernelFrames(const Study& study, const Vector& shrinkage, double bytes)
    : study_(study) {
  const Matrix& points = study.data.points;
  const std::vector<Index>& frames = study.curves.kernel_frames();
  const Index depth = std::max<Index>(std::ssize(study.config.network.hidden), 1);
  // K, its parts and the feature kernels, each with its bars.
  const double matrix_bytes =
      product(2 * (2 * depth + 2), frames.size(), points.rows(), points.rows(), sizeof(double));
  has_matrices_ = matrix_bytes <= std::min(bytes, memory_bytes()) / 2;

  Layout layout;
  layout.set_axis("time", shrinkage.size());
  layout.set_axis("kernel_frame", std::ssize(frames));
  layout.set_axis("part", depth + 1);
  layout.set_axis("feature_layer", depth);
  for (const char* axis : {"point", "other_point", "eigenvalue"}) layout.set_axis(axis, points.rows());
  KernelRecords::declare(layout);
  for (const Layout::Dataset& dataset : layout.datasets()) {
    if (has_matrices_ || !is_matrix(dataset)) parts_.add(in_kernel_frames(layout, dataset));
  }

  LayerKernels first;
  const double rounding = Recursion(study.config).by_layer(points, first);
  const KernelRecords records(study.data, first.of_features);
  estimate_.value = blank_values(parts_);
  PartSink sink(parts_, estimate_.value, 1);
  for (Index row = 0; row < std::ssize(frames); ++row) {
    sink.move_to(row);
    if (row == 0 || shrinkage[frames[row]] != shrinkage[frames[row - 1]]) {
      records.record(shrunk(first, shrinkage[frames[row]]), &sink, &sink);
    } else {
      for (const Part& part : parts_.all())
        part.of(estimate_.value).row(row) = part.of(estimate_.value).row(row - 1);
    }
  }
  // An eigenvalue errs by at most the sum of the errors in a row of its matrix.
  estimate_.error = rounding_of(parts_, estimate_.value);
  for (const Part& part : parts_.all()) {
    const double terms = part.axes.back() == "other_point" ? 1 : product(points.rows());
    part.of(estimate_.error).colwise() +=
        terms * rounding * part.of(estimate_.value).cwiseAbs().rowwise().maxCoeff();
  }
}

void LazyKernelFrames::declare(Layout& layout) const {
  declare_kernel_frames(layout, study_);
  parts_.declare(layout, estimate_);
}

}  // namespace rhoflow::deep
