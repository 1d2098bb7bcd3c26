// What a run of a caller's model records.
#include "config/model_kind.hpp"
#include "curvature/eigenpairs.hpp"
#include "model/common_records.hpp"
#include "models/own/setup.hpp"
#include "support/checksum.hpp"
#include "support/dense.hpp"

namespace rhoflow::own {
namespace {

class OwnRecords : public Observation {
 public:
  OwnRecords(const Setup& setup, const Config& config)
      : setup_(setup),
        data_(setup.data()),
        kind_(kind_of(config).name),
        records_sharpness_(config.output.sharpness),
        checksum_of_rows_(checksum_of_rows(data_)) {}

  void declare(Layout& layout) const override {
    layout.name_model(kind_);
    setup_.definition().identity.declare(layout);
    layout.set_axis("particle", setup_.count());
    layout.reserve(weights_dataset, {"time", "particle", "coordinate"},
                   "The numbers w of each particle of the user's model");
    layout.refer(mass_dataset, {"particle"}, "The masses μ", numbers_of(setup_.mass));
    layout.reserve("/diagnostics/objective", {"time"}, "The objective J = L + (κ/2) Σ μ |w|²");
    layout.reserve("/diagnostics/speed", {"time"}, "The speed √(Σ μ |dw/dt|²), which is √(-dJ/dt)");
    layout.reserve(checksum_dataset, {"time"},
                   "The CRC-32 of any training inputs and targets, then the weights");
    if (records_sharpness_)
      layout.reserve("/curvature/sharpness", {"time"},
                     "The greatest eigenvalue of the Hessian of J, in the variables √μ w");
    if (!data_.has_inputs())
      return layout.reserve("/diagnostics/loss", {"time"},
                            "The energy L = -Σ μ V - ½ Σ Σ μ μ' U, of either sign");

    declare_fit(layout, data_);
    declare_kernel_points(layout, data_.points);
    layout.reserve(
        "/kernels/K", {"kernel_frame", "point", "other_point"},
        "The tangent kernel K(x, x') = Σ μ ∇φ(w, x)·∇φ(w, x'); with several outputs, the mean over them");
    layout.reserve("/kernels/K_eigenvalues", {"kernel_frame", "eigenvalue"},
                   "The eigenvalues of K at /kernels/points, descending, with no factor 1/n");
  }

  void record(double /*time*/, const Vector& weights, Sink* frame, Sink* kernel_frame) override {
    if (frame != nullptr) {
      frame->put(weights_dataset, numbers_of(weights));
      frame->put(checksum_dataset, checksum(numbers_of(weights), checksum_of_rows_));
      if (frame->wants("/diagnostics/") || frame->wants("/function/") || frame->wants("/classification/"))
        record_motion(weights, *frame);
      if (records_sharpness_ && frame->wants("/curvature/"))
        frame->put("/curvature/sharpness", sharpness(*make_hessian(setup_, weights)));
    }
    if (kernel_frame == nullptr || !data_.has_inputs()) return;
    const Matrix kernel = setup_.kernel(weights, data_.points, data_.points);
    if (!kernel.allFinite())
      throw ModelFailure(setup_.calls().title() + " gave a gradient that is not finite at a kernel point");
    kernel_frame->put("/kernels/K", numbers_of(kernel));
    kernel_frame->put("/kernels/K_eigenvalues", numbers_of(dense::eigenvalues(kernel)));
  }

 private:
  void record_motion(const Vector& weights, Sink& sink) const {
    const Pull& pull = setup_.pull(weights);
    setup_.require_finite(weights, pull);
    sink.put("/diagnostics/objective", setup_.objective(weights));
    sink.put("/diagnostics/speed", setup_.length(setup_.velocity(weights)));
    if (!data_.has_inputs()) return sink.put("/diagnostics/loss", pull.loss);
    record_fit(data_, setup_.flow().loss, pull.loss, pull.function,
               data_.test ? setup_.function(weights, data_.test->inputs) : Vector(), sink);
  }

  const Setup& setup_;
  const Data& data_;
  std::string kind_;
  bool records_sharpness_;
  double checksum_of_rows_;
};

}  // namespace

std::unique_ptr<Observation> make_records(const Setup& setup, const Config& config) {
  return std::make_unique<OwnRecords>(setup, config);
}

}  // namespace rhoflow::own
