// /representation
#include "models/two_layer/analysis/representation.hpp"

#include "model/alignment.hpp"
#include "models/two_layer/analysis/directions.hpp"
#include "models/two_layer/analysis/peak.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "support/frobenius.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

class RepresentationObserver : public Observer {
 public:
  explicit RepresentationObserver(const Problem& problem)
      : budget_(cost_of_kernels(problem) / 4), teacher_(teacher_directions(problem)) {
    if (const std::optional<Vector> targets = targets_at_points(problem)) targets_.emplace(*targets);
    if (product(problem.start.total(), teacher_.size()) > budget_) teacher_.resize(0, 0);
  }

  void declare(Layout& layout) const override {
    const auto series = [&](const std::string& name, const char* description) {
      layout.reserve("/representation/" + name, {"time"}, description);
    };
    series("weight_plus", "Σ μ |θ| |Θ| over the particles with θ > 0");
    series("weight_minus", "Σ μ |θ| |Θ| over the particles with θ < 0");
    series("barron_norm", "Σ μ |θ| |Θ|₁: an upper bound on the Barron norm of f");
    series("path_norm", "The path norm √(Σ μ · Σ μ θ² |Θ|₁²)");
    series("kernel_drift",
           "How far K has moved from its start: |K - K₀| / |K₀| at /kernels/points, in the Frobenius norm");
    series("alignment",
           "The kernel-target alignment y·K y / (|K| |y|²) at /kernels/points, not centred; NaN if they have "
           "no targets");
    for (const std::string kernel : {"H", "K_inner", "K_outer"}) {
      layout.reserve("/representation/alignment_" + kernel, {"time"},
                     "The alignment of " + kernel + " with the targets, as in /representation/alignment");
    }
    series("teacher_overlap",
           "The mean cosine between a particle and its nearest teacher neuron, weighted by μ |θ| |Θ|. A "
           "Hermite direction counts with either sign, and has a bias of 0. NaN without a teacher, or where "
           "it would cost more "
           "than the kernels do");
    series("directions",
           "The number of directions, more than 1° apart, that hold 99% of Σ μ |θ| |Θ|; NaN past 4096, or "
           "where counting them would cost more than the kernels do");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const auto put = [&](const std::string& name, double value) {
      sink.put("/representation/" + name, value);
    };
    const Particles& particles = snapshot.particles();
    const Vector weights = particle_weights(particles);
    put("weight_plus", ranks_of(particles).sum((particles.outer().array() > 0).select(weights, 0).sum()));
    put("weight_minus", ranks_of(particles).sum((particles.outer().array() < 0).select(weights, 0).sum()));
    put("barron_norm", barron_norm(particles));
    put("path_norm", path_norm(particles));

    put("teacher_overlap", teacher_.size() > 0 ? overlap(particles, weights, teacher_) : std::nan(""));
    if (sink.wants("/representation/directions"))
      put("directions", count_directions(particles, weights, budget_));
    if (!sink.wants("/representation/kernel_drift") && !sink.wants("/representation/alignment")) return;

    const Matrix& kernel = snapshot.kernels().tangent;
    const Matrix& first = first_kernel(snapshot);
    put("kernel_drift", frobenius(kernel - first) / frobenius(first));
    put("alignment", alignment(kernel, targets_));
    put("alignment_H", alignment(snapshot.kernels().rkhs, targets_));
    put("alignment_K_inner", alignment(snapshot.kernels().inner, targets_));
    put("alignment_K_outer", alignment(snapshot.kernels().outer, targets_));
  }

 private:
  // A resumed run never sees its first frame.
  const Matrix& first_kernel(Snapshot& snapshot) {
    if (!first_kernel_) {
      Snapshot start(snapshot.workspace(), 0, snapshot.problem().start);
      first_kernel_ = (snapshot.time() == 0 ? snapshot : start).kernels().tangent;
    }
    return *first_kernel_;
  }

  double budget_;
  std::optional<Matrix> targets_;
  Matrix teacher_;
  std::optional<Matrix> first_kernel_;
};

}  // namespace

std::unique_ptr<Observer> observe_representation(Workspace& workspace) {
  return std::make_unique<RepresentationObserver>(workspace.problem);
}

}  // namespace rhoflow
