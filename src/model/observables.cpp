#include "model/observables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "model/own_code.hpp"

namespace rhoflow {
namespace {

Index count_of(const std::vector<Index>& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

class WithObservables : public Observation {
 public:
  WithObservables(const Model& model, const Config& config)
      : model_(model), records_(model.records(config)), observables_(config.own.observables) {
    const Cloud start = model.cloud(model.start());
    for (const auto& [name, observable] : observables_)
      shapes_[name] = measure(name, observable, start).shape;
  }

  void declare(Layout& layout) const override {
    records_->declare(layout);
    for (const auto& [name, shape] : shapes_) {
      // No name has a dot, so none is taken for one of these axes.
      std::vector<std::string> axes{"time"};
      for (const Index length : shape)
        layout.set_axis(axes.emplace_back(fmt::format("{}.axis_{}", name, axes.size())), length);
      layout.reserve(observed_group + name, axes, "The user's observable of this name");
    }
  }

  void record(double time, const Vector& weights, Sink* frame, Sink* kernel_frame) override {
    records_->record(time, weights, frame, kernel_frame);
    if (frame == nullptr || !frame->wants(observed_group)) return;
    const Cloud cloud = model_.cloud(weights);
    for (const auto& [name, observable] : observables_) {
      const Measurement found = measure(name, observable, cloud);
      if (found.shape != shapes_.at(name)) {
        throw ModelFailure(fmt::format("the observable {} had the shape ({}), and now has ({})", name,
                                       fmt::join(shapes_.at(name), ", "), fmt::join(found.shape, ", ")));
      }
      frame->put(observed_group + name, numbers_of(found.values));
    }
  }

 private:
  const Model& model_;
  std::unique_ptr<Observation> records_;
  std::map<std::string, Observable> observables_;
  std::map<std::string, std::vector<Index>> shapes_;
};

}  // namespace

std::unique_ptr<Observation> Model::observe(const Config& config) const {
  if (config.own.observables.empty()) return records(config);
  return std::make_unique<WithObservables>(*this, config);
}

Measurement measure(const std::string& name, const Observable& observable, const Cloud& cloud) {
  const std::string what = "the observable " + name;
  Measurement found = call_own(what, [&] {
    return observable({cloud.weights.data(), cloud.weights.rows(), cloud.weights.cols()},
                      {cloud.mass.data(), cloud.mass.size()});
  });
  if (found.values.size() == 0 || found.values.size() != count_of(found.shape))
    throw ModelFailure(fmt::format("{} gave {} numbers in the shape ({})", what, found.values.size(),
                                   fmt::join(found.shape, ", ")));
  if (found.values.hasNaN() && observable.target<AbsentObservable>() == nullptr)
    throw ModelFailure(what + " gave NaN");
  return found;
}

Measurement AbsentObservable::operator()(MatrixView /*particles*/, VectorView /*mass*/) const {
  return {Vector::Constant(count_of(shape), std::nan("")), shape};
}

}  // namespace rhoflow
