#include "commands/limit/stored_measure.hpp"

#include <algorithm>

#include "model/policy.hpp"
#include "store/replicate_file.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

class FrameSink : public Sink {
 public:
  FrameSink(RunWriter& writer, const std::vector<std::string>& selection, Index frame)
      : writer_(writer), selection_(selection), frame_(frame) {}

  using Sink::put;
  void put(const std::string& dataset, Numbers values) override {
    if (std::ranges::count(selection_, dataset) > 0) writer_.put(dataset, frame_, values);
  }
  std::span<const std::string> selection() const override { return selection_; }

 private:
  RunWriter& writer_;
  const std::vector<std::string>& selection_;
  Index frame_;
};

}  // namespace

StoredMeasure::StoredMeasure(const Study& study, const Records& records, const Draw& draw,
                             std::unique_ptr<Model> pool, std::vector<Path> paths)
    : study_(study),
      records_(records),
      draw_(draw),
      pool_(std::move(pool)),
      observation_(pool_->observe(study.config)),
      times_(study.curves.times().size(), paths.size()),
      steps_(times_.rows(), times_.cols()) {
  for (Index k = 0; k < replicates(); ++k) {
    times_.col(k) = paths[k].times;
    steps_.col(k) = paths[k].steps;
  }
  for (Index frame = 0; frame < times_.rows(); ++frame) {
    std::vector<Vector> states;
    states.reserve(paths.size());
    for (Path& path : paths) states.push_back(std::move(path.weights[frame]));
    frames_.push_back(pooled_state(states, pool_->layout()));
  }
}

// Beside its weights a particle has a mass, a sign and an index, and a few have a place in each plot.
double StoredMeasure::bytes_of(const Study& study, const Model& replicate) {
  const StateLayout& layout = replicate.layout();
  const Index frames = std::ssize(study.curves.times());
  return (product(frames, layout.size() + 2) + product(layout.particles, 7)) * sizeof(double);
}

void StoredMeasure::declare(Layout& layout) const {
  records_.declare_particles(layout, *pool_, *observation_);
  const Config keys = keys_of(study_.config, draw_, 1);
  declare_replicates(layout, times_, steps_, plan_solver(keys, *pool_).solver.method, keys.solver.tolerance);
}

void StoredMeasure::fill(RunWriter& writer) const {
  Layout unused;
  const std::vector<std::string> selection = records_.declare_particles(unused, *pool_, *observation_);
  for (Index frame = 0; frame < std::ssize(frames_); ++frame) {
    FrameSink sink(writer, selection, frame);
    observation_->record(times_.row(frame).maxCoeff(), frames_[frame], &sink, nullptr);
  }
}

}  // namespace rhoflow
