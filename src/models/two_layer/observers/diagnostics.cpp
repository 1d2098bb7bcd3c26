// /diagnostics
#include "models/two_layer/analysis/diagnostics.hpp"

#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

class DiagnosticsObserver : public Observer {
 public:
  void declare(Layout& layout) const override {
    layout.reserve("/diagnostics/loss", {"time"},
                   "The loss L: the mean of `flow.loss` over the rows, by default ½ E (y - f)²");
    layout.reserve("/diagnostics/objective", {"time"},
                   "The objective J: the loss, plus the penalties of weight decay and of the path norm");
    layout.reserve("/diagnostics/test_loss", {"time"},
                   "The loss on the test set; NaN without one. For the population it is L itself");
    layout.reserve("/diagnostics/speed", {"time"},
                   "The speed √(Σ μ |velocity|² / rate), which is √(-dJ/dt). A particle on a kink has its "
                   "sliding velocity");
    layout.reserve(
        "/diagnostics/growth", {"time"},
        "The largest d/dt log |(θ, Θ)| of a living particle, which is one with a weight above 1e-290");
    layout.reserve("/diagnostics/turning", {"time"}, "The largest |d/dt (Θ/|Θ|)| of a living particle");
    layout.reserve("/diagnostics/imbalance", {"time"},
                   "The largest departure of a living particle's θ² - |Θ|² from the balance law, over its θ² "
                   "+ |Θ|²; NaN for a flow that has no such law");
    layout.reserve("/diagnostics/kinks", {"time"},
                   "The mean number of planes x·Θ = 0 that a living particle lies on");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Problem& problem = snapshot.problem();
    const Particles& particles = snapshot.particles();
    const Motion& motion = snapshot.motion();
    const StationarityResiduals residuals = stationarity_residuals(particles, motion, problem.flow);
    sink.put("/diagnostics/loss", motion.loss);
    sink.put("/diagnostics/objective", motion.loss + problem.flow.penalty(particles));
    sink.put("/diagnostics/test_loss", test_loss(problem, particles, motion));
    sink.put("/diagnostics/speed", residuals.speed);
    sink.put("/diagnostics/growth", residuals.growth);
    sink.put("/diagnostics/turning", residuals.turning);
    sink.put("/diagnostics/imbalance", imbalance(problem, particles, snapshot.time()));
    sink.put("/diagnostics/kinks", mean_kinks(particles, motion));
  }
};

}  // namespace

std::unique_ptr<Observer> observe_diagnostics(Workspace& /*workspace*/) {
  return std::make_unique<DiagnosticsObserver>();
}

}  // namespace rhoflow
