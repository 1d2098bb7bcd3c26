#include "run/history.hpp"

#include <algorithm>
#include <cmath>

namespace rhoflow {
namespace {

// More slots give a finer curve, and lengthen every commit, which rewrites them all.
constexpr Index slots = 4096;

Vector empty_slots() {
  return Vector::Constant(slots, std::nan(""));
}

}  // namespace

History::History() : times_(empty_slots()), losses_(times_), steps_(times_) {}

History::History(const RunFile& file, const Statistics& statistics) : History() {
  const Vector times = file.values("/history/time"), losses = file.values("/history/loss");
  const Vector steps = file.values("/history/step");
  const Index stored = std::min({slots, times.size(), losses.size(), steps.size()});
  for (; count_ < stored && times[count_] <= statistics.time; ++count_) {
    times_[count_] = times[count_];
    losses_[count_] = losses[count_];
    steps_[count_] = steps[count_];
  }
  while (statistics.steps / stride_ >= slots) stride_ *= 2;
}

void History::declare(Layout& layout) {
  layout.set_axis("slot", slots);
  layout.reserve("/history/time", {"slot"},
                 "The time after each step; NaN in unused slots. Whenever the slots are full, every second "
                 "record is dropped");
  layout.reserve(
      "/history/loss", {"slot"},
      "The loss L after each of the steps in /history/time; with batches, that of the step's batch");
  layout.reserve("/history/step", {"slot"}, "The size of each of the steps in /history/time");
}

void History::add(const Statistics& statistics) {
  if (statistics.steps % stride_ != 0) return;
  if (count_ == slots) {
    for (Vector* series : {&times_, &losses_, &steps_}) {
      Vector thinned = empty_slots();
      thinned.head(slots / 2) = (*series)(Eigen::seqN(0, slots / 2, 2));
      *series = thinned;
    }
    count_ = slots / 2;
    stride_ *= 2;
  }
  times_[count_] = statistics.time;
  losses_[count_] = statistics.loss;
  steps_[count_++] = statistics.step;
}

void History::write(RunWriter& writer, const Statistics& latest) const {
  const bool ends_there = count_ > 0 && times_[count_ - 1] == latest.time;
  const auto write_series = [&](const char* dataset, Vector series, double last) {
    if (!ends_there) series[std::min(count_, slots - 1)] = last;
    writer.put(dataset, 0, numbers_of(series));
  };
  write_series("/history/loss", losses_, latest.loss);
  write_series("/history/step", steps_, latest.step);
  write_series("/history/time", times_, latest.time);
}

void History::serialise(Archive& archive) {
  archive("history_times", times_);
  archive("history_losses", losses_);
  archive("history_steps", steps_);
  archive("history_count", count_);
  archive("history_stride", stride_);
}

}  // namespace rhoflow
