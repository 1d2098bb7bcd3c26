#include "models/deep/kernel_records.hpp"

#include <algorithm>
#include <cmath>

#include "model/alignment.hpp"
#include "models/deep/kernels.hpp"
#include "support/dense.hpp"
#include "support/frobenius.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// Matrices of one shape, end to end.
Vector stacked(const std::vector<Matrix>& matrices) {
  const Index size = matrices.front().size();
  Vector all(std::ssize(matrices) * size);
  for (Index k = 0; k < std::ssize(matrices); ++k)
    all.segment(k * size, size) = VectorView(matrices[k].data(), size);
  return all;
}

Matrix spectra_of(const std::vector<Matrix>& kernels) {
  const Index points = kernels.front().rows();
  Matrix spectra(std::ssize(kernels), points);
  parallel_for(spectra.rows(), product(spectra.size(), points, points, 10),
               [&](Index k) { spectra.row(k) = dense::eigenvalues(kernels[k]); });
  return spectra;
}

template <class Measure>
Vector of_each(const std::vector<Matrix>& kernels, const Measure& measure) {
  Vector values(kernels.size());
  std::ranges::transform(kernels, values.begin(), measure);
  return values;
}

}  // namespace

KernelRecords::KernelRecords(const Data& data, std::vector<Matrix> first_of_features)
    : targets_(targets_of_rows_at_points(data)), first_of_features_(std::move(first_of_features)) {}

void KernelRecords::declare(Layout& layout) {
  layout.reserve(
      "/kernels/K", {"kernel_frame", "point", "other_point"},
      "The tangent kernel K; with several outputs, the mean of the blocks that pair an output with itself");
  layout.reserve("/kernels/K_layers", {"kernel_frame", "part", "point", "other_point"},
                 "The parts whose sum is K: each layer's, or those of a ResNet's inner and outer weights");
  layout.reserve("/kernels/K_eigenvalues", {"time", "eigenvalue"},
                 "The eigenvalues of K at /kernels/points, descending, with no factor 1/n");
  layout.reserve("/kernels/K_layers_eigenvalues", {"kernel_frame", "part", "eigenvalue"},
                 "The eigenvalues of each part of K, descending");
  layout.reserve("/kernels/K_layers_trace", {"time", "part"}, "The trace of each part of K");
  layout.reserve("/features/kernels", {"kernel_frame", "feature_layer", "point", "other_point"},
                 "Each layer's feature kernel: the mean of h(x) h(x') over its features h");
  layout.reserve("/features/eigenvalues", {"kernel_frame", "feature_layer", "eigenvalue"},
                 "The eigenvalues of each layer's feature kernel, descending");
  layout.reserve("/features/movement", {"time", "feature_layer"},
                 "How far a layer's features have moved: |h - h₀| / |h₀| at /kernels/points");
  layout.reserve("/features/kernel_movement", {"time", "feature_layer"},
                 "How far a layer's feature kernel has moved from its start, over its size there");
  layout.reserve("/representation/alignment", {"time"},
                 "The kernel-target alignment <K, YYᵀ> / (|K| |YYᵀ|) at /kernels/points, not centred; NaN if "
                 "they have no targets");
  layout.reserve("/kernels/K_layers_alignment", {"time", "part"},
                 "The alignment of each part of K with the targets, as in /representation/alignment");
  layout.reserve("/features/alignment", {"time", "feature_layer"},
                 "The alignment of each layer's feature kernel with the targets, as in "
                 "/representation/alignment");
}

void KernelRecords::record(const LayerKernels& kernels, Sink* frame, Sink* kernel_frame) const {
  const auto& [parts, of_features, movement] = kernels;
  const Matrix whole = sum_of(parts);
  if (frame != nullptr) {
    const auto aligned = [&](const Matrix& kernel) { return alignment(kernel, targets_); };
    Vector kernel_movement(of_features.size());
    for (Index layer = 0; layer < kernel_movement.size(); ++layer)
      kernel_movement[layer] = relative_change(of_features[layer], first_of_features_[layer]);
    frame->put("/kernels/K_eigenvalues", numbers_of(dense::eigenvalues(whole)));
    frame->put("/kernels/K_layers_trace",
               numbers_of(of_each(parts, [](const Matrix& part) { return part.trace(); })));
    frame->put("/features/movement", numbers_of(movement));
    frame->put("/features/kernel_movement", numbers_of(kernel_movement));
    frame->put("/representation/alignment", aligned(whole));
    frame->put("/kernels/K_layers_alignment", numbers_of(of_each(parts, aligned)));
    frame->put("/features/alignment", numbers_of(of_each(of_features, aligned)));
  }
  if (kernel_frame == nullptr) return;
  kernel_frame->put("/kernels/K", numbers_of(whole));
  kernel_frame->put("/kernels/K_layers", numbers_of(stacked(parts)));
  kernel_frame->put("/kernels/K_layers_eigenvalues", numbers_of(spectra_of(parts)));
  kernel_frame->put("/features/kernels", numbers_of(stacked(of_features)));
  kernel_frame->put("/features/eigenvalues", numbers_of(spectra_of(of_features)));
}

}  // namespace rhoflow::deep
