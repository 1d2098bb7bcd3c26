// /integrity
#include <zlib.h>

#include "observers/observer.hpp"

namespace rhoflow {
namespace {

uLong extend(uLong checksum, Numbers numbers) {
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(numbers.data()), numbers.size_bytes());
}

// A particle that is tiny, or active on no row, leaves no trace in any other record.
class ChecksumObserver : public Observer {
 public:
  explicit ChecksumObserver(const Problem& problem) : fixed_(extend(0, numbers_of(problem.start.mass()))) {
    if (!problem.train) return;
    fixed_ = extend(extend(fixed_, numbers_of(problem.train->inputs)), numbers_of(problem.train->targets));
  }

  void declare(Layout& layout) const override {
    layout.reserve(checksum_dataset, {"time"},
                   "The CRC-32 of the masses, any training inputs and targets, then the frame's Θ and θ");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    sink.put(checksum_dataset,
             static_cast<double>(extend(fixed_, numbers_of(snapshot.particles().weights()))));
  }

 private:
  uLong fixed_;
};

}  // namespace

std::unique_ptr<Observer> observe_checksum(Instruments& instruments) {
  return std::make_unique<ChecksumObserver>(instruments.problem);
}

}  // namespace rhoflow
