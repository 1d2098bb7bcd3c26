// /measure and /function
#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

class MeasureObserver : public Observer {
 public:
  explicit MeasureObserver(const Problem& problem) : problem_(problem) {}

  void declare(Layout& layout) const override {
    layout.set_axis("particle", problem_.start.total());
    layout.reserve("/measure/inner", {"time", "particle", "component"},
                   "The inner weights Θ. A particle keeps its index in every frame");
    layout.reserve("/measure/outer", {"time", "particle"}, "The outer weights θ");
    layout.refer("/measure/mass", {"particle"}, "The masses μ, in f(x) = Σ μ θ σ(x·Θ)",
                 numbers_of(problem_.start.mass()));
    layout.hold("/measure/sign", {"particle"}, "The sign of θ at t = 0: +1 in ρ₊, -1 in ρ₋",
                problem_.start.outer().cwiseSign());
    if (problem_.train)
      layout.reserve("/function/train", {"time", "row"}, "The network's output f on the training rows");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    sink.put("/measure/inner", numbers_of(snapshot.particles().inner()));
    sink.put("/measure/outer", numbers_of(snapshot.particles().outer()));
    if (problem_.train && sink.wants("/function/"))
      sink.put("/function/train", numbers_of(snapshot.motion().function));
  }

 private:
  const Problem& problem_;
};

}  // namespace

std::unique_ptr<Observer> observe_measure(Workspace& workspace) {
  return std::make_unique<MeasureObserver>(workspace.problem);
}

}  // namespace rhoflow
