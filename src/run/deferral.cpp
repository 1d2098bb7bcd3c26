#include "run/deferral.hpp"

#include <algorithm>
#include <functional>

#include "cuda/scope.hpp"
#include "run/driver.hpp"
#include "store/checkpoint.hpp"
#include "store/file_writer.hpp"
#include "store/memory.hpp"
#include "store/stored_weights.hpp"
#include "support/cancel.hpp"

namespace rhoflow {
namespace {

using Names = std::vector<std::string>;
/// Receives the slice of a dataset at one index of its first axis.
using Put = std::function<void(const std::string& dataset, Index index, Numbers values)>;

class SelectiveSink : public Sink {
 public:
  SelectiveSink(const Names& selection, const Put& put, Index index)
      : selection_(selection), put_(put), index_(index) {}
  using Sink::put;
  void put(const std::string& dataset, Numbers values) override { put_(dataset, index_, values); }
  std::span<const std::string> selection() const override { return selection_; }

 private:
  const Names& selection_;
  const Put& put_;
  Index index_;
};

class Essentials : public Observation {
 public:
  Essentials(const Model& model, const Config& config) : whole_(model.observe(config)) {
    for (const Block& block : model.layout().blocks) names_.push_back(block.dataset);
    for (const auto& [name, observable] : config.own.observables) names_.push_back(observed_group + name);
  }

  void declare(Layout& layout) const override { whole_->declare(layout); }

  void record(double time, const Vector& weights, Sink* frame, Sink* /*kernel_frame*/) override {
    if (frame == nullptr) return;
    const Put put = [&](const std::string& dataset, Index, Numbers values) { frame->put(dataset, values); };
    SelectiveSink sink(names_, put, 0);
    whole_->record(time, weights, &sink, nullptr);
  }

 private:
  std::unique_ptr<Observation> whole_;
  Names names_{"/diagnostics/loss", "/diagnostics/speed", checksum_dataset};
};

// Runs a model's observers over the stored frames, in order, to compute the per-frame datasets, the kernel
// datasets or both.
struct Replay {
  bool of_frames, of_kernels;
  Names selection{};

  void play(const RunFile& file, const Model& model, const Put& put) const {
    // A failed run is replayed on the CPU, in case the GPU caused the failure.
    const cuda::Scope device = file.status() == Status::failed ? cuda::Scope() : cuda::Scope(file.config());
    const auto observation = model.observe(file.config());
    const Vector kernel_times = file.values("/kernels/time");
    for (Index frame = 0; frame < file.frames(); ++frame) {
      check_cancelled();
      const double time = file.times()[frame];
      const Index slot = std::ranges::find(kernel_times, time) - kernel_times.begin();
      const bool has_kernels = of_kernels && slot < kernel_times.size();
      if (!of_frames && !has_kernels) continue;
      SelectiveSink sink(selection, put, frame), kernel_sink(selection, put, slot);
      observation->record(time, read_weights(file, frame, model.layout()), of_frames ? &sink : nullptr,
                          has_kernels ? &kernel_sink : nullptr);
    }
  }
};

}  // namespace

std::unique_ptr<Observation> observe_essentials(const Model& model, const Config& config) {
  return std::make_unique<Essentials>(model, config);
}

RunFile DeferredRun::as_file() const {
  return RunFile(OutputFile(recorded_, memory_name).with({.model = own_model_}));
}

void DeferredRun::read(const std::string& dataset, const Box& box, double* values) {
  if (!recorded_->is_blank(dataset)) return recorded_->read(dataset, box, values);
  const std::lock_guard lock(mutex_);
  if (!measured_.contains(dataset)) measure(dataset);
  if (!measured_.contains(dataset)) throw Unreadable();
  copy_box(measured_.at(dataset), shape(dataset), box, values);
}

// Other datasets that the same observers produce are cached too. Nothing is cached if the replay throws.
void DeferredRun::measure(const std::string& dataset) {
  const auto& axes = std::ranges::find(layout()->datasets(), dataset, &Layout::Dataset::path)->axes;
  const bool of_kernels = std::ranges::count(axes, "kernel_frame") > 0;
  std::map<std::string, Vector> found;
  const Put put = [&](const std::string& name, Index index, Numbers slab) {
    if (!recorded_->is_blank(name)) return;
    Vector& whole = found.try_emplace(name, shape(name)[0] * std::ssize(slab)).first->second;
    std::ranges::copy(slab, whole.data() + index * std::ssize(slab));
  };
  const RunFile file = as_file();
  Replay{!of_kernels, of_kernels, {dataset}}.play(file, *load_model(file), put);
  measured_.merge(found);
}

void DeferredRun::save(const std::filesystem::path& path) {
  const RunFile file = as_file();
  const auto model = load_model(file);
  FileWriter writer(path, *layout());
  recorded_->copy_to(writer);
  // If only some frames have weights, no replay is possible, and everything was recorded during the run.
  const bool was_deferred = !model->layout().is_thinned;
  Replay{was_deferred, was_deferred}.play(
      file, *model,
      [&](const std::string& dataset, Index index, Numbers slab) { writer.put(dataset, index, slab); });
  writer.publish();
  remove_working_files(path);
  if (checkpoint_) save_checkpoint(path, Archive(*checkpoint_), model->layout());
}

}  // namespace rhoflow
