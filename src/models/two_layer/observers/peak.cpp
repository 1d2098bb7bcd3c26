// /field/max_potential
#include "models/two_layer/analysis/peak.hpp"

#include "models/two_layer/analysis/diagnostics.hpp"
#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

class PeakObserver : public Observer {
 public:
  explicit PeakObserver(const Problem& problem)
      : budget_(cost_of_kernels(problem) / 16),
        at_rest_(StationarityResiduals::allowed(problem.scales(), 1e-6)) {}

  void declare(Layout& layout) const override {
    layout.reserve("/field/max_potential", {"time"},
                   "The largest |Φ| found on the unit sphere: exact up to dimension 2, else a lower bound, "
                   "from a search that is short if there are few kernel points; "
                   "NaN unless the activation is homogeneous");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    // At rest under weight decay every particle sits at |Φ| = κ, and what lies above that is worth a search.
    constexpr double least_at_rest = 3e7;
    const Flow& flow = snapshot.problem().flow;
    const bool is_decisive =
        flow.weight_decay > 0 &&
        stationarity_residuals(snapshot.particles(), snapshot.motion(), flow).within(at_rest_);
    sink.put("/field/max_potential",
             find_peak(snapshot, std::max(budget_, is_decisive ? least_at_rest : 0)).value);
  }

 private:
  double budget_;
  StationarityResiduals at_rest_;
};

}  // namespace

std::unique_ptr<Observer> observe_peak(Workspace& workspace) {
  return std::make_unique<PeakObserver>(workspace.problem);
}

}  // namespace rhoflow
