// /integrity
#include "support/checksum.hpp"
#include "model/common_records.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

// A particle that is tiny, or active on no row, leaves no trace in any other record.
class ChecksumObserver : public Observer {
 public:
  explicit ChecksumObserver(const Problem& problem)
      : fixed_(checksum_of_rows(problem,
                                checksum(numbers_of(problem.start.mass()), 0, ranks_of(problem.start)))) {}

  void declare(Layout& layout) const override {
    layout.reserve(checksum_dataset, {"time"},
                   "The CRC-32 of the masses, any training inputs and targets, then the frame's Θ and θ");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Particles& particles = snapshot.particles();
    const double with_inner = checksum(numbers_of(particles.inner()), fixed_, ranks_of(particles));
    sink.put(checksum_dataset, checksum(numbers_of(particles.outer()), with_inner, ranks_of(particles)));
  }

 private:
  double fixed_;
};

}  // namespace

std::unique_ptr<Observer> observe_checksum(Workspace& workspace) {
  return std::make_unique<ChecksumObserver>(workspace.problem);
}

}  // namespace rhoflow
