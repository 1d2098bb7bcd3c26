// /classification
#include <cmath>

#include "model/common_records.hpp"
#include "models/two_layer/analysis/representation.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

class ClassificationObserver : public Observer {
 public:
  void declare(Layout& layout) const override {
    declare_classification(layout);
    layout.reserve("/classification/normalised_margin", {"time"},
                   "The margin divided by Σ μ |θ| |Θ|; NaN unless the activation is homogeneous");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Problem& problem = snapshot.problem();
    const Activation& activation = problem.flow.activation;
    const Particles& particles = snapshot.particles();
    const Vector on_test = problem.test ? network(particles, problem.test->inputs, activation) : Vector();
    const double margin = record_classification(problem, snapshot.motion().function, on_test, sink);
    sink.put("/classification/normalised_margin",
             activation.is_homogeneous() ? margin / ranks_of(particles).sum(particle_weights(particles).sum())
                                         : std::nan(""));
  }
};

}  // namespace

std::unique_ptr<Observer> observe_classification(Workspace& /*workspace*/) {
  return std::make_unique<ClassificationObserver>();
}

}  // namespace rhoflow
