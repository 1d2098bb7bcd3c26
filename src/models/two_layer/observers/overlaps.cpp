// /overlaps: the students against the teacher's neurons.
#include <algorithm>

#include "models/two_layer/analysis/representation.hpp"
#include "models/two_layer/analysis/view.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/measure/size.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// They keep the record small beside the particles of a wide network.
constexpr Index most_students = 512, most_neurons = 32;

class OverlapObserver : public Observer {
 public:
  explicit OverlapObserver(const Problem& problem)
      : students_(spread_particles(problem.start.total(), most_students)),
        // A Hermite target has directions but no biases, so a student's bias says nothing of its alignment.
        components_(problem.hermite_degrees.empty() ? problem.dim() : problem.encoding.scale.size()),
        teacher_(teacher_directions(problem).topLeftCorner(std::min(problem.teacher->count(), most_neurons),
                                                           components_)),
        numbers_(Eigen::VectorX<Index>::Map(students_.data(), std::ssize(students_)).cast<double>()) {
    for (auto direction : teacher_.rowwise()) direction.normalize();
  }

  void declare(Layout& layout) const override {
    layout.set_axis("student", numbers_.size());
    layout.set_axis("teacher_neuron", teacher_.rows());
    layout.refer("/overlaps/students", {"student"},
                 "The indices, from 0, of the particles in /overlaps/cosine: all of them up to 512, and else "
                 "512 that are evenly spread",
                 numbers_of(numbers_), Layout::Kind::integer);
    layout.reserve("/overlaps/cosine", {"time", "student", "teacher_neuron"},
                   "The cosine between a particle's Θ and that of each teacher neuron, up to the first 32; 0 "
                   "if Θ = 0. It includes the bias, except for a Hermite teacher");
    layout.reserve(
        "/overlaps/rms", {"time", "teacher_neuron"},
        "The rms over all the particles of their cosine with each teacher neuron, weighted by μ |θ| |Θ|");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Particles& particles = snapshot.particles();
    const Communicator& ranks = ranks_of(particles);
    const Index neurons = teacher_.rows();

    Vector recorded = Vector::Zero(numbers_.size() * neurons);
    for (Index k = 0; k < numbers_.size(); ++k) {
      const Index j = students_[k] - first_in_network(particles);
      if (j >= 0 && j < particles.count())
        recorded.segment(k * neurons, neurons) = cosines(particles, j, 1).row(0);
    }
    ranks.add_up(recorded);
    sink.put("/overlaps/cosine", numbers_of(recorded));

    const Vector weights = particle_weights(particles);
    const auto add_block = [&](Index first, Index count, VectorSpan sum) {
      sum += dense::transposed_times(cosines(particles, first, count).cwiseAbs2(),
                                     weights.segment(first, count));
    };
    Vector squares = sum_over_blocks({particles.count(), 1024}, neurons,
                                     product(particles.count(), teacher_.size()), add_block);
    ranks.add_up(squares);
    const Vector rms = (squares / ranks.sum(weights.sum())).cwiseSqrt();
    sink.put("/overlaps/rms", numbers_of(rms));
  }

 private:
  Matrix cosines(const Particles& particles, Index first, Index count) const {
    Matrix units = particles.inner().block(first, 0, count, components_);
    for (auto unit : units.rowwise()) {
      if (const double length = safe_norm(unit.data(), components_); length > 0) unit /= length;
    }
    return dense::row_products(units, teacher_);
  }

  std::vector<Index> students_;
  Index components_;
  Matrix teacher_;
  Vector numbers_;
};

}  // namespace

std::unique_ptr<Observer> observe_overlaps(Workspace& workspace) {
  return std::make_unique<OverlapObserver>(workspace.problem);
}

}  // namespace rhoflow
