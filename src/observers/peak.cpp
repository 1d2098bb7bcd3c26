// /field/max_potential
#include "theory/peak.hpp"

#include "observers/observer.hpp"

namespace rhoflow {
namespace {

class PeakObserver : public Observer {
 public:
  explicit PeakObserver(const Problem& problem) : budget_(cost_of_kernels(problem) / 16) {}

  void declare(Layout& layout) const override {
    layout.reserve("/field/max_potential", {"time"},
                   "The largest |Φ| found on the unit sphere: exact up to dimension 2, else a lower bound");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    sink.put("/field/max_potential", find_peak(snapshot, budget_).value);
  }

 private:
  double budget_;
};

}  // namespace

std::unique_ptr<Observer> observe_peak(Instruments& instruments) {
  return std::make_unique<PeakObserver>(instruments.problem);
}

}  // namespace rhoflow
