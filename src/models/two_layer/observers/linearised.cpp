// /linearised
#include "models/two_layer/analysis/linearised.hpp"

#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/analysis/linearised_population.hpp"
#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

void declare_curves(Layout& layout) {
  layout.reserve("/linearised/loss", {"time"}, "The loss of the linearised flow");
  layout.reserve("/linearised/test_loss", {"time"},
                 "The loss of the linearised flow on the test set; NaN without one");
  layout.reserve("/linearised/gap", {"time"},
                 "The rms distance between the linearised flow's f and the network's, over rms y");
  layout.reserve("/linearised/test_gap", {"time"},
                 "The rms distance between the linearised flow's f and the network's on the test set, over "
                 "rms y; NaN without one");
}

class LinearisedObserver : public Observer {
 public:
  explicit LinearisedObserver(Workspace& workspace)
      : problem_(workspace.problem), baseline_(workspace), target_size_(problem_.scales().target) {}

  void declare(Layout& layout) const override {
    layout.reserve("/linearised/function", {"time", "row"},
                   "f on the training rows in the linearised flow, which keeps the first kernel K");
    declare_curves(layout);
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Flow& flow = problem_.flow;
    baseline_.move_to(snapshot.time());
    const Vector function = baseline_.at(problem_.train->inputs);
    sink.put("/linearised/function", numbers_of(function));
    sink.put("/linearised/loss", misfit_of(flow.loss, problem_.train->targets, function).mean());
    sink.put("/linearised/gap", rms(function - snapshot.motion().function) / target_size_);

    double test_loss = std::nan(""), test_gap = std::nan("");
    if (const std::optional<Sample>& test = problem_.test) {
      const Vector unseen = baseline_.at(test->inputs);
      test_loss = misfit_of(flow.loss, test->targets, unseen).mean();
      test_gap = rms(unseen - network(snapshot.particles(), test->inputs, flow.activation)) / target_size_;
    }
    sink.put("/linearised/test_loss", test_loss);
    sink.put("/linearised/test_gap", test_gap);
  }

 private:
  const Problem& problem_;
  LinearisedFlow baseline_;
  double target_size_;
};

// The population's loss is its own test loss.
class LinearisedPopulationObserver : public Observer {
 public:
  explicit LinearisedPopulationObserver(Workspace& workspace)
      : baseline_(workspace), target_size_(workspace.problem.scales().target) {}

  void declare(Layout& layout) const override { declare_curves(layout); }

  void record(Snapshot& snapshot, Sink& sink) override {
    const auto [loss, gap] = baseline_.read(snapshot);
    for (const std::string prefix : {"/linearised/", "/linearised/test_"}) {
      sink.put(prefix + "loss", loss);
      sink.put(prefix + "gap", gap / target_size_);
    }
  }

 private:
  LinearisedPopulation baseline_;
  double target_size_;
};

}  // namespace

std::unique_ptr<Observer> observe_linearised(Workspace& workspace) {
  if (workspace.problem.is_population()) return std::make_unique<LinearisedPopulationObserver>(workspace);
  return std::make_unique<LinearisedObserver>(workspace);
}

}  // namespace rhoflow
