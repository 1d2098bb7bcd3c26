#include "models/two_layer/observers/observer.hpp"

#include <algorithm>

#include "loss/loss.hpp"
#include "models/two_layer/measure/shard.hpp"

namespace rhoflow {
namespace {

class ParticleObservation : public Observation {
 public:
  ParticleObservation(Workspace& workspace, const Config& config)
      : workspace_(workspace), observers_(make_observers(workspace, config)) {}

  void declare(Layout& layout) const override {
    for (const auto& observer : observers_) observer->declare(layout);
    declare_kernel_matrices(layout);
  }

  void record(double time, const Vector& weights, Sink* frame, Sink* kernel_frame) override {
    const Particles particles = particles_of(workspace_.problem.start.with(weights));
    Snapshot snapshot(workspace_, time, particles);
    if (frame != nullptr) {
      for (std::size_t k = 0; k < observers_.size(); ++k) {
        if (is_selected(k, frame->selection())) observers_[k]->record(snapshot, *frame);
      }
    }
    if (kernel_frame != nullptr) record_kernel_matrices(snapshot, *kernel_frame);
  }

 private:
  bool is_selected(std::size_t observer, std::span<const std::string> selection) {
    if (selection.empty()) return true;
    while (layouts_.size() <= observer) {
      const Observer& next = *observers_[layouts_.size()];
      next.declare(layouts_.emplace_back());
    }
    return std::ranges::any_of(layouts_[observer].datasets(), [&](const Layout::Dataset& dataset) {
      return std::ranges::count(selection, dataset.path) > 0;
    });
  }

  Workspace& workspace_;
  Observers observers_;
  std::deque<Layout> layouts_;  ///< What each observer declares, once a sink has been selective.
};

}  // namespace

Observers make_observers(Workspace& workspace, const Config& config) {
  Observers observers;
  for (const auto& make : {observe_measure, observe_diagnostics, observe_field, observe_stationarity,
                           observe_peak, observe_representation, observe_density, observe_checksum}) {
    observers.push_back(make(workspace));
  }
  const Problem& problem = workspace.problem;
  if (loss_function(problem.flow.loss).classifies) observers.push_back(observe_classification(workspace));
  if (problem.teacher) observers.push_back(observe_overlaps(workspace));
  if (!config.data.formula.empty() && loss_function(problem.flow.loss).is_quadratic)
    observers.push_back(observe_terms(workspace, config.data.formula));
  if (config.output.linearised) observers.push_back(observe_linearised(workspace));
  if (config.output.sharpness) observers.push_back(observe_sharpness(workspace));
  return observers;
}

std::unique_ptr<Observation> observe_particles(Workspace& workspace, const Config& config) {
  return std::make_unique<ParticleObservation>(workspace, config);
}

}  // namespace rhoflow
