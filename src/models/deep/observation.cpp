#include "models/deep/observation.hpp"

#include <algorithm>
#include <cmath>

#include "config/method.hpp"
#include "curvature/eigenpairs.hpp"
#include "model/common_records.hpp"
#include "models/deep/backprop.hpp"
#include "models/deep/hessian.hpp"
#include "models/deep/kernels.hpp"
#include "support/checksum.hpp"
#include "support/dense.hpp"

namespace rhoflow::deep {
namespace {

const double absent = std::nan("");

// Matrices of one shape, end to end.
Vector stacked(const std::vector<Matrix>& matrices) {
  const Index size = matrices.front().size();
  Vector all(std::ssize(matrices) * size);
  for (Index k = 0; k < std::ssize(matrices); ++k)
    all.segment(k * size, size) = VectorView(matrices[k].data(), size);
  return all;
}

Matrix spectra_of(const std::vector<Matrix>& kernels) {
  const Index points = kernels.front().rows();
  Matrix spectra(std::ssize(kernels), points);
  parallel_for(spectra.rows(), product(spectra.size(), points, points, 10),
               [&](Index k) { spectra.row(k) = dense::eigenvalues(kernels[k]); });
  return spectra;
}

double relative_change(const Matrix& now, const Matrix& first) {
  return first.norm() > 0 ? (now - first).norm() / first.norm() : absent;
}

class DeepObservation : public Observation {
 public:
  DeepObservation(const Setup& setup, const Config& config)
      : setup_(setup),
        data_(setup.data),
        kind_(config.network.kind),
        records_sharpness_(config.output.sharpness),
        has_moments_(method_named(config.solver.method).has_moments),
        backprop_(*setup.network, setup.flow.loss, setup.ranks),
        tape_(setup.network->tape()),
        checksum_of_rows_(checksum_of_rows(data_)) {
    tape_->forward_from({Engine::in_use(), setup.start}, data_.points);
    for (Index layer = 0; layer < setup.shape().feature_layers; ++layer) {
      first_features_.push_back(tape_->features(layer).fetch());
      first_feature_kernels_.push_back(feature_kernel(tape_->features(layer)));
    }
  }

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
    declare_kernels(layout);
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
    const bool wants_kernels = frame != nullptr && (frame->wants("/kernels/") || frame->wants("/features/"));
    if (wants_kernels || kernel_frame != nullptr) record_kernels(placed, frame, kernel_frame);
    if (frame == nullptr) return;
    record_fit(time, weights, placed, *frame);
    if (frame->wants("/representation/"))
      frame->put("/representation/path_norm", setup_.network->path_norm(weights));
    if (records_sharpness_ && frame->wants("/curvature/"))
      frame->put("/curvature/sharpness", sharpness(*hessian_at(setup_, weights, false)));
    frame->put(checksum_dataset, checksum(numbers_of(weights), checksum_of_rows_));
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
    const std::optional<Sample>& test = data_.test;
    Vector velocity, on_rows;
    const double loss = backprop_.velocity(placed, rows, setup_.flow.weight_decay, velocity, &on_rows);
    const Vector on_test = test ? backprop_.function(placed, test->inputs) : Vector();
    rhoflow::record_fit(data_, setup_.flow.loss, loss, on_rows, on_test, sink);
    sink.put("/diagnostics/objective", loss + setup_.penalty(weights));
    sink.put("/diagnostics/speed", setup_.length(velocity));
    if (setup_.obstacle_to_balance() != nullptr) return sink.put("/diagnostics/imbalance", absent);
    const auto [gap, size] = setup_.departure_from_balance(weights, time);
    sink.put("/diagnostics/imbalance", gap.cwiseQuotient(size).maxCoeff());
  }

  void declare_kernels(Layout& layout) const {
    declare_kernel_points(layout, data_.points);
    layout.reserve(
        "/kernels/K", {"kernel_frame", "point", "other_point"},
        "The tangent kernel K; with several outputs, the mean of the blocks that pair an output with itself");
    layout.reserve("/kernels/K_layers", {"kernel_frame", "part", "point", "other_point"},
                   "The parts whose sum is K: each layer's, or those of a ResNet's inner and outer weights");
    layout.reserve("/kernels/K_eigenvalues", {"time", "eigenvalue"},
                   "The eigenvalues of K at /kernels/points, descending, with no factor 1/n");
    layout.reserve("/kernels/K_layers_eigenvalues", {"kernel_frame", "part", "eigenvalue"},
                   "The eigenvalues of each part of K, descending");
    layout.reserve("/kernels/K_layers_trace", {"time", "part"}, "The trace of each part of K");
    layout.reserve("/features/kernels", {"kernel_frame", "feature_layer", "point", "other_point"},
                   "Each layer's feature kernel: the mean of h(x) h(x') over its features h");
    layout.reserve("/features/eigenvalues", {"kernel_frame", "feature_layer", "eigenvalue"},
                   "The eigenvalues of each layer's feature kernel, descending");
    layout.reserve("/features/movement", {"time", "feature_layer"},
                   "How far a layer's features have moved: |h - h₀| / |h₀| at /kernels/points");
    layout.reserve("/features/kernel_movement", {"time", "feature_layer"},
                   "How far a layer's feature kernel has moved from its start, over its size there");
  }

  void record_kernels(const Weights& weights, Sink* frame, Sink* kernel_frame) {
    const std::vector<Matrix> parts = kernel_parts(setup_.shape(), *tape_, weights, data_.points);
    const Matrix whole = sum_of(parts);
    const Index layers = setup_.shape().feature_layers;
    std::vector<Matrix> of_features;
    Vector movement(layers), kernel_movement(layers), traces(parts.size());
    for (Index layer = 0; layer < layers; ++layer) {
      of_features.push_back(feature_kernel(tape_->features(layer)));
      movement[layer] = relative_change(tape_->features(layer).fetch(), first_features_[layer]);
      kernel_movement[layer] = relative_change(of_features.back(), first_feature_kernels_[layer]);
    }
    if (frame != nullptr) {
      for (Index k = 0; k < traces.size(); ++k) traces[k] = parts[k].trace();
      frame->put("/kernels/K_eigenvalues", numbers_of(dense::eigenvalues(whole)));
      frame->put("/kernels/K_layers_trace", numbers_of(traces));
      frame->put("/features/movement", numbers_of(movement));
      frame->put("/features/kernel_movement", numbers_of(kernel_movement));
    }
    if (kernel_frame == nullptr) return;
    kernel_frame->put("/kernels/K", numbers_of(whole));
    kernel_frame->put("/kernels/K_layers", numbers_of(stacked(parts)));
    kernel_frame->put("/kernels/K_layers_eigenvalues", numbers_of(spectra_of(parts)));
    kernel_frame->put("/features/kernels", numbers_of(stacked(of_features)));
    kernel_frame->put("/features/eigenvalues", numbers_of(spectra_of(of_features)));
    tape_->record(*kernel_frame);
  }

  const Setup& setup_;
  const Data& data_;
  std::string kind_;
  bool records_sharpness_, has_moments_;
  Backprop backprop_;
  std::unique_ptr<Tape> tape_;
  double checksum_of_rows_;
  std::vector<Matrix> first_features_, first_feature_kernels_;
};

}  // namespace

std::unique_ptr<Observation> observe(const Setup& setup, const Config& config) {
  return std::make_unique<DeepObservation>(setup, config);
}

}  // namespace rhoflow::deep
