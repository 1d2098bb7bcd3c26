// /kernels
#include <array>

#include "model/common_records.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

class SpectraObserver : public Observer {
 public:
  explicit SpectraObserver(const Matrix& points) : points_(points) {}

  void declare(Layout& layout) const override {
    declare_kernel_points(layout, points_);
    layout.reserve("/kernels/H_eigenvalues", {"time", "eigenvalue"},
                   "The eigenvalues of H at /kernels/points, descending, with no factor 1/n");
    layout.reserve("/kernels/K_eigenvalues", {"time", "eigenvalue"},
                   "The eigenvalues of K at /kernels/points, descending, with no factor 1/n");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const std::array matrices{&snapshot.kernels().rkhs, &snapshot.kernels().tangent};
    std::array<Vector, 2> spectra;
    parallel_for(2, product(points_.rows(), matrices[0]->size(), 10),
                 [&](Index k) { spectra[k] = dense::eigenvalues(*matrices[k]); });
    sink.put("/kernels/H_eigenvalues", numbers_of(spectra[0]));
    sink.put("/kernels/K_eigenvalues", numbers_of(spectra[1]));
  }

 private:
  const Matrix& points_;
};

}  // namespace

std::unique_ptr<Observer> observe_spectra(Workspace& workspace) {
  return std::make_unique<SpectraObserver>(workspace.problem.points);
}

void declare_kernel_matrices(Layout& layout) {
  const std::vector<std::string> axes{"kernel_frame", "point", "other_point"};
  layout.reserve("/kernels/H", axes, "The kernel of the learned space: H(x, x') = Σ μ |Θ|² σ(x·Θ) σ(x'·Θ)");
  layout.reserve(
      "/kernels/K", axes,
      "The tangent kernel K: the sum of K_inner and K_outer over the trained layers, each times its rate");
  layout.reserve("/kernels/K_inner", axes,
                 "The inner layer's kernel Σ μ θ² α(x) α(x') x·x'. The gate α is σ'(x·Θ), or its sliding "
                 "value on a kink");
  layout.reserve("/kernels/K_outer", axes, "The outer layer's kernel Σ μ σ(x·Θ) σ(x'·Θ)");
}

void record_kernel_matrices(Snapshot& snapshot, Sink& sink) {
  const Kernels& kernels = snapshot.kernels();
  sink.put("/kernels/H", numbers_of(kernels.rkhs));
  sink.put("/kernels/K", numbers_of(kernels.tangent));
  sink.put("/kernels/K_inner", numbers_of(kernels.inner));
  sink.put("/kernels/K_outer", numbers_of(kernels.outer));
}

}  // namespace rhoflow
