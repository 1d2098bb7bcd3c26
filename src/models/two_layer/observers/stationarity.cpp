// /stationarity
#include "loss/loss.hpp"
#include "models/two_layer/analysis/peak.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "rhoflow/predict.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Below this a mode belongs to particles that are dying, and is not in the range of the limiting H.
constexpr double projection_cutoff = 1e-7;

bool can_afford_projection(const Problem& problem) {
  const Index side = Regression::side(problem, Kernel::outer), count = problem.start.total();
  if (side > problem.points.rows()) return false;
  if (!problem.train || points_are_rows(problem)) return true;
  return product(problem.train->size(), count, side + 2 * problem.dim()) <= cost_of_kernels(problem);
}

// Whether no eigenvalue is under the cutoff, at a twentieth of the cost of finding them.
bool spans_every_row(Snapshot& snapshot) {
  if (!points_are_rows(snapshot.problem())) return false;
  Matrix shifted = snapshot.kernels().outer;
  shifted.diagonal().array() -= projection_cutoff * shifted.trace();
  return dense::factor_cholesky(shifted);
}

class StationarityObserver : public Observer {
 public:
  explicit StationarityObserver(Workspace& workspace)
      : spectra_(observe_spectra(workspace)),
        target_size_(workspace.problem.scales().target),
        projects_(loss_function(workspace.problem.flow.loss).is_quadratic &&
                  can_afford_projection(workspace.problem)) {}

  void declare(Layout& layout) const override {
    spectra_->declare(layout);
    layout.reserve("/stationarity/residual_H", {"time"},
                   "√(E E[r(x) H(x, x') r(x')]) over all the data, for the residual r");
    layout.reserve("/stationarity/residual_K", {"time"},
                   "√(E E[r(x) K(x, x') r(x')]) over all the data, for the residual r");
    layout.reserve("/stationarity/rank_H", {"time"},
                   "The number of eigenvalues of H at /kernels/points that exceed 1e-10 of the largest");
    layout.reserve("/stationarity/rank_K", {"time"},
                   "The number of eigenvalues of K at /kernels/points that exceed 1e-10 of the largest");
    layout.reserve(
        "/stationarity/projection_gap", {"time"},
        "The rms distance from f to the projection of y on the range of H (its modes above 1e-7 of the "
        "largest), over rms y; NaN for the logistic loss, and where it would cost more than the kernels do");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    MemorySink spectra;
    spectra_->record(snapshot, spectra);
    for (const auto& [dataset, values] : spectra.datasets) sink.put(dataset, numbers_of(values));

    const Coefficients correlations = residual_correlations(snapshot);
    for (const Kernel kernel : {Kernel::rkhs, Kernel::tangent}) {
      const std::string letter(name(kernel));
      const Vector& eigenvalues = spectra.datasets.at("/kernels/" + letter + "_eigenvalues");
      sink.put("/stationarity/residual_" + letter, std::sqrt(quadratic_form(snapshot, kernel, correlations)));
      sink.put("/stationarity/rank_" + letter, static_cast<double>(rank_of(eigenvalues, default_cutoff)));
    }
    if (sink.wants("/stationarity/projection_gap"))
      sink.put("/stationarity/projection_gap", projects_ ? projection_gap(snapshot) : std::nan(""));
  }

 private:
  // f is in the range already, so the gap is the projection of the residual.
  double projection_gap(Snapshot& snapshot) const {
    if (spans_every_row(snapshot)) return std::sqrt(2 * snapshot.motion().loss) / target_size_;
    const Regression regression(snapshot, Kernel::outer);
    return regression.projected_residual(regression.rank(projection_cutoff)) / target_size_;
  }

  std::unique_ptr<Observer> spectra_;
  double target_size_;
  bool projects_;
};

}  // namespace

std::unique_ptr<Observer> observe_stationarity(Workspace& workspace) {
  return std::make_unique<StationarityObserver>(workspace);
}

}  // namespace rhoflow
