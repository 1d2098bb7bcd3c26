#include "run/recorder.hpp"

#include <algorithm>
#include <cmath>

#include "store/stored_weights.hpp"

namespace rhoflow {
namespace {

// The frames first reserved in a run to rest. Each doubling, and the final trim, copies the file.
constexpr Index first_reserve = 64;

class SlabSink : public Sink {
 public:
  SlabSink(RunWriter& writer, Index index) : writer_(writer), index_(index) {}
  using Sink::put;
  void put(const std::string& dataset, Numbers values) override { writer_.put(dataset, index_, values); }

 private:
  RunWriter& writer_;
  Index index_;
};

// Writes only the datasets that the earlier file lacks.
class GapSink : public SlabSink {
 public:
  GapSink(RunWriter& writer, Index index, const RunFile& earlier)
      : SlabSink(writer, index), earlier_(earlier) {}

  void put(const std::string& dataset, Numbers values) override {
    if (!earlier_.has(dataset)) SlabSink::put(dataset, values);
  }

 private:
  const RunFile& earlier_;
};

bool lies_along(const Layout::Dataset& dataset, std::string_view axis) {
  return !dataset.axes.empty() && dataset.axes[0] == axis;
}

}  // namespace

Recorder::Recorder(std::filesystem::path path, Plan& plan, const Model& model, Storage& storage)
    : path_(std::move(path)),
      plan_(plan),
      model_(model),
      storage_(storage),
      ranks_(model.ranks()),
      kernel_frames_(plan.config.output.kernel_frames) {
  const Index planned = std::ssize(plan.times);
  lay_out(plan.config.until_stationary() ? std::min(planned, first_reserve) : planned);
}

void Recorder::lay_out(Index capacity) {
  const bool is_open = plan_.config.until_stationary();
  planned_kernels_ = is_open ? kernel_frames_.of_open_run() : kernel_frames_.of_run(std::ssize(plan_.times));
  plan_.layout.set_axis("time", capacity);
  plan_.layout.set_axis("kernel_frame", std::min(capacity, kernel_frames_.capacity()));
  writer_.reset();
  writer_ = std::make_unique<RunWriter>(path_, plan_.layout, ranks_, storage_);
}

void Recorder::adopt(const RunFile& earlier, Index frames) {
  const Index capacity = plan_.layout.axis("time");
  if (kernel_frames_.inherit(earlier, plan_.layout) || frames > capacity) {
    lay_out(frames > capacity ? std::min(2 * frames, std::ssize(plan_.times)) : capacity);
  }
  times_.assign(earlier.times().begin(), earlier.times().begin() + frames);
  // Observers depend only on the weights, so datasets that an older version did not record can be computed
  // now.
  bool is_whole = true;
  for (const Layout::Dataset& dataset : plan_.layout.datasets()) {
    if (!lies_along(dataset, "time") || dataset.path == "/time") continue;
    is_whole = is_whole && earlier.has(dataset.path);
    if (!earlier.has(dataset.path)) continue;
    const std::vector<Index> stored = earlier.shape(dataset.path), wanted = plan_.layout.shape(dataset);
    if (stored.empty() || !std::equal(stored.begin() + 1, stored.end(), wanted.begin() + 1, wanted.end())) {
      earlier.damaged(dataset.path);
    }
    copy_slabs(earlier, dataset, frames);
  }
  if (!can_remake_frames()) return adopt_kernels(earlier);
  for (Index frame = 0; frame < frames && !is_whole; ++frame) {
    GapSink sink(*writer_, frame, earlier);
    plan_.observation->record(times_[frame], weights(frame), &sink, nullptr);
  }
  hold_kernels({planned_kernels_.begin(), std::ranges::lower_bound(planned_kernels_, frames)});
}

void Recorder::copy_slabs(const RunFile& earlier, const Layout::Dataset& dataset, Index slabs) {
  const StateLayout& own = model_.layout();
  for (Index slab = 0; slab < slabs; ++slab) {
    const Vector values = is_of_particles(dataset)
                              ? earlier.part(dataset.path, slab, own.first_particle, own.blocks[0].rows)
                              : earlier.slab(dataset.path, slab);
    writer_->put(dataset.path, slab, numbers_of(values));
  }
}

// For a model that stores weights only in kernel frames. Those cannot be recomputed or moved, so keep them,
// and drop planned ones if there is not room for both.
void Recorder::adopt_kernels(const RunFile& earlier) {
  std::erase_if(planned_kernels_, [&](Index frame) { return frame < frames(); });
  const std::vector<Index> stored = frames_with_weights(earlier, model_.layout());
  const Index kept = std::ranges::lower_bound(stored, frames()) - stored.begin();
  kernels_.assign(stored.begin(), stored.begin() + kept);
  const Index excess = kept + std::ssize(planned_kernels_) - plan_.layout.axis("kernel_frame");
  for (Index dropped = 0; dropped < excess; ++dropped) {
    planned_kernels_.size() > 1 ? void(planned_kernels_.erase(planned_kernels_.begin()))
                                : kernels_.pop_back();
  }
  planned_kernels_.insert(planned_kernels_.begin(), kernels_.begin(), kernels_.end());
  for (const Layout::Dataset& dataset : plan_.layout.datasets()) {
    if (!lies_along(dataset, "kernel_frame") || dataset.path == "/kernels/time") continue;
    copy_slabs(earlier, dataset, std::ssize(kernels_));
  }
}

std::optional<Index> Recorder::slab_of_weights(Index frame) const {
  if (can_remake_frames()) return frame;
  const auto found = std::ranges::find(kernels_, frame);
  return found == kernels_.end() ? std::nullopt : std::optional<Index>(found - kernels_.begin());
}

Vector Recorder::weights(Index frame) const {
  const StateLayout& layout = model_.layout();
  const Index slab = slab_of_weights(frame).value();
  Vector stored = Vector::Zero(layout.size());
  Index offset = 0;
  for (const Block& block : layout.blocks) {
    if (layout.is_divided()) {
      writer_->get_own_part(block.dataset, slab, std::span(stored.data() + offset, block.size()));
    } else if (ranks_.is_lead()) {
      stored.segment(offset, block.size()) = writer_->get(block.dataset, slab);
    }
    offset += block.size();
  }
  if (!layout.is_divided()) ranks_.add_up(stored);
  return stored;
}

void Recorder::add_frame(const Vector& weights, const Statistics& statistics) {
  const Index frame = frames();
  if (frame == plan_.layout.axis("time")) {
    const Index capacity = std::max(frame + 1, std::min(2 * frame, std::ssize(plan_.times)));
    resize(capacity, std::min(capacity, kernel_frames_.capacity()));
  }
  const Index slot = std::ssize(kernels_);
  const bool has_kernels = slot < std::ssize(planned_kernels_) && planned_kernels_[slot] == frame;
  SlabSink sink(*writer_, frame), kernel_sink(*writer_, slot);
  plan_.observation->record(statistics.time, weights, &sink, has_kernels ? &kernel_sink : nullptr);
  sink.put("/solver/steps", static_cast<double>(statistics.steps));
  sink.put("/solver/evaluations", static_cast<double>(statistics.evaluations));
  if (has_kernels) kernels_.push_back(frame);
  times_.push_back(statistics.time);
}

void Recorder::hold_kernels(const std::vector<Index>& frames) {
  const auto kept = std::ranges::mismatch(kernels_, frames).in1 - kernels_.begin();
  if (kept < std::ssize(kernels_)) {
    writer_->put("/kernels/time", kept, std::vector(kernels_.size() - kept, std::nan("")));
    writer_->sync();
    kernels_.resize(kept);
  }
  for (Index slot = kept; slot < std::ssize(frames); ++slot) add_kernels(frames[slot], weights(frames[slot]));
}

void Recorder::add_kernels(Index frame, const Vector& weights) {
  SlabSink sink(*writer_, std::ssize(kernels_));
  plan_.observation->record(times_[frame], weights, nullptr, &sink);
  kernels_.push_back(frame);
}

void Recorder::finish_kernels(bool is_complete, const Vector& last_weights) {
  if (is_complete && can_remake_frames()) hold_kernels(kernel_frames_.of_run(frames()));
  const Index last = frames() - 1;
  if (std::ssize(kernels_) < kernel_frames_.capacity() && (kernels_.empty() || kernels_.back() != last))
    add_kernels(last, last_weights);
}

void Recorder::commit() {
  if (is_published_) writer_->sync();
  writer_->put("/time", 0, times_);
  std::vector<double> kernel_times;
  for (const Index frame : kernels_) kernel_times.push_back(times_[frame]);
  writer_->put("/kernels/time", 0, kernel_times);
  committed_ = frames();
  if (!is_published_) writer_->publish();
  is_published_ = true;
}

void Recorder::set_status(Status status, const std::string& reason, const Methods& methods) {
  methods.write(*writer_);
  writer_->put_text("/solver/reason", reason);
  writer_->put_text("/status", name(status));
}

void Recorder::trim() {
  if (frames() == plan_.layout.axis("time") && std::ssize(kernels_) == plan_.layout.axis("kernel_frame"))
    return;
  resize(frames(), std::ssize(kernels_));
}

void Recorder::move_to(const std::filesystem::path& path) {
  if (ranks_.is_lead()) storage_.move(path_, path);
  path_ = path;
}

void Recorder::resize(Index capacity, Index kernel_capacity) {
  commit();
  plan_.layout.set_axis("time", capacity);
  plan_.layout.set_axis("kernel_frame", kernel_capacity);
  auto resized = std::make_unique<RunWriter>(path_, plan_.layout, ranks_, storage_);
  for (const Layout::Dataset& dataset : plan_.layout.datasets()) {
    if (dataset.kind == Layout::Kind::text || !dataset.values.empty()) continue;
    const Index slabs = lies_along(dataset, "time")           ? frames()
                        : lies_along(dataset, "kernel_frame") ? std::ssize(kernels_)
                        : dataset.axes.empty()                ? 1
                                                              : plan_.layout.axis(dataset.axes[0]);
    resized->copy(*writer_, dataset.path, slabs);
  }
  resized->publish();
  writer_ = std::move(resized);
}

}  // namespace rhoflow
