#include "models/deep/observation.hpp"

#include <algorithm>
#include <cmath>

#include "config/method.hpp"
#include "curvature/eigenpairs.hpp"
#include "model/common_records.hpp"
#include "models/deep/backprop.hpp"
#include "models/deep/hessian.hpp"
#include "models/deep/kernel_records.hpp"
#include "models/deep/kernels.hpp"
#include "support/checksum.hpp"
#include "support/frobenius.hpp"

namespace rhoflow::deep {
namespace {

const double absent = std::nan("");

class DeepObservation : public Observation {
 public:
  DeepObservation(const Setup& setup, const Config& config)
      : setup_(setup),
        data_(setup.data),
        kind_(config.network.kind),
        records_sharpness_(config.output.sharpness),
        has_moments_(method_named(config.solver.method).has_moments),
        backprop_(*setup.network, setup.flow.loss, setup.ranks),
        tape_(setup.network->tape()) {}

  void declare(Layout& layout) const override {
    const Shape& shape = setup_.shape();
    layout.set_axis("output", shape.outputs);
    layout.set_axis("part", shape.kernel_parts);
    layout.set_axis("feature_layer", shape.feature_layers);
    layout.name_model(kind_);
    setup_.network->declare(layout, setup_.layout.is_thinned ? "kernel_frame" : "time");
    if (has_moments_) {
      layout.set_axis("array", setup_.adam_scales.size());
      layout.hold(adam_scales_dataset, {"array"}, "The factor s on Adam's steps, for each array of weights",
                  setup_.adam_scales);
    }
    declare_fit(layout);
    declare_kernel_points(layout, data_.points);
    KernelRecords::declare(layout);
    layout.reserve("/representation/path_norm", {"time"},
                   "The sum, over the paths from an input or a bias to an output, of the absolute product of "
                   "their weights");
    layout.reserve(checksum_dataset, {"time"},
                   "The CRC-32 of the training inputs and targets, then the weights");
    if (records_sharpness_)
      layout.reserve("/curvature/sharpness", {"time"},
                     "The greatest eigenvalue of the Hessian of J, in the variables W/√η");
  }

  void record(double time, const Vector& weights, Sink* frame, Sink* kernel_frame) override {
    if (Sink* sink = setup_.layout.is_thinned ? kernel_frame : frame) {
      Index offset = 0;
      for (const Block& block : setup_.layout.blocks) {
        sink->put(block.dataset, numbers_of(weights.segment(offset, block.size())));
        offset += block.size();
      }
    }
    const Weights placed(Engine::in_use(), weights);
    const bool wants_kernels = frame != nullptr && (frame->wants("/kernels/") || frame->wants("/features/") ||
                                                    frame->wants("/representation/alignment"));
    if (wants_kernels || kernel_frame != nullptr) record_kernels(placed, frame, kernel_frame);
    if (frame == nullptr) return;
    if (frame->wants("/diagnostics/") || frame->wants("/function/") || frame->wants("/classification/"))
      record_fit(time, weights, placed, *frame);
    if (frame->wants("/representation/path_norm"))
      frame->put("/representation/path_norm", setup_.network->path_norm(weights));
    if (records_sharpness_ && frame->wants("/curvature/"))
      frame->put("/curvature/sharpness", sharpness(*hessian_at(setup_, weights, false)));
    if (!frame->wants(checksum_dataset)) return;
    if (!checksum_of_rows_) checksum_of_rows_ = checksum_of_rows(data_);
    frame->put(checksum_dataset, checksum(numbers_of(weights), *checksum_of_rows_));
  }

 private:
  void declare_fit(Layout& layout) const {
    rhoflow::declare_fit(layout, data_);
    layout.reserve("/diagnostics/objective", {"time"}, "The objective J = L + (κ/2) Σ |W|²/η");
    layout.reserve("/diagnostics/speed", {"time"}, "The speed √(Σ |dW/dt|²/η), which is √(-dJ/dt)");
    layout.reserve("/diagnostics/imbalance", {"time"},
                   "The largest relative departure of a neuron's |incoming|²/η - |outgoing|²/η from the "
                   "balance law; NaN for a flow that has no such law");
  }

  void record_fit(double time, const Vector& weights, const Weights& placed, Sink& sink) {
    const Sample& rows = setup_.rows();
    Vector velocity, on_rows;
    double loss = 0;
    if (sink.wants("/diagnostics/speed")) {
      loss = backprop_.velocity(placed, rows, setup_.flow.weight_decay, velocity, &on_rows);
      sink.put("/diagnostics/speed", setup_.length(velocity));
    } else {
      on_rows = backprop_.function(placed, rows.inputs);
      loss = misfit_of(setup_.flow.loss, rows.targets, on_rows, rows.outputs()).total / product(rows.size());
    }
    const bool wants_test =
        data_.test && (sink.wants("/diagnostics/test_loss") || sink.wants("/classification/"));
    const Vector on_test = wants_test ? backprop_.function(placed, data_.test->inputs) : Vector();
    rhoflow::record_fit(data_, setup_.flow.loss, loss, on_rows, on_test, sink);
    sink.put("/diagnostics/objective", loss + (setup_.flow.weight_decay > 0 ? setup_.penalty(weights) : 0));
    if (!sink.wants("/diagnostics/imbalance")) return;
    if (setup_.obstacle_to_balance() != nullptr) return sink.put("/diagnostics/imbalance", absent);
    const auto [gap, size] = setup_.departure_from_balance(weights, time);
    sink.put("/diagnostics/imbalance", gap.cwiseQuotient(size).maxCoeff());
  }

  void record_kernels(const Weights& weights, Sink* frame, Sink* kernel_frame) {
    const Index layers = setup_.shape().feature_layers;
    if (!kernel_records_) {
      tape_->forward_from({Engine::in_use(), setup_.start}, data_.points);
      first_features_.clear();
      for (Index layer = 0; layer < layers; ++layer)
        first_features_.push_back(tape_->features(layer).fetch());
      kernel_records_.emplace(data_, feature_kernels());
    }
    LayerKernels kernels{kernel_parts(setup_.shape(), *tape_, weights, data_.points), feature_kernels(),
                         Vector(layers)};
    for (Index layer = 0; layer < layers; ++layer)
      kernels.movement[layer] = relative_change(tape_->features(layer).fetch(), first_features_[layer]);
    kernel_records_->record(kernels, frame, kernel_frame);
    if (kernel_frame != nullptr) tape_->record(*kernel_frame);
  }

  // Those of the last forward pass.
  std::vector<Matrix> feature_kernels() const {
    std::vector<Matrix> kernels(setup_.shape().feature_layers);
    for (Index layer = 0; layer < std::ssize(kernels); ++layer)
      kernels[layer] = feature_kernel(tape_->features(layer));
    return kernels;
  }

  const Setup& setup_;
  const Data& data_;
  std::string kind_;
  bool records_sharpness_, has_moments_;
  Backprop backprop_;
  std::unique_ptr<Tape> tape_;
  // Most runs of a limit never need these.
  std::optional<double> checksum_of_rows_;
  std::optional<KernelRecords> kernel_records_;
  std::vector<Matrix> first_features_;
};

}  // namespace

std::unique_ptr<Observation> observe(const Setup& setup, const Config& config) {
  return std::make_unique<DeepObservation>(setup, config);
}

}  // namespace rhoflow::deep
