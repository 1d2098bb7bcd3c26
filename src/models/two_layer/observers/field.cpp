// /field
#include <cmath>
#include <numbers>

#include "activation/activation.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

Matrix fixed_directions(Index dim) {
  constexpr Index on_ring = 360, on_sphere = 128;
  if (dim == 1) return Eigen::Vector2d(1, -1);
  Matrix directions(dim == 2 ? on_ring : on_sphere, dim);
  for (Index k = 0; k < directions.rows(); ++k) {
    if (dim == 2) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(k) / on_ring;
      directions.row(k) << std::cos(angle), std::sin(angle);
    } else {
      directions.row(k) = Random(0, Purpose::directions, k).unit_vector(dim);
    }
  }
  return directions;
}

class FieldObserver : public Observer {
 public:
  FieldObserver(Field& field, Index dim)
      : field_(field), directions_(fixed_directions(dim)), target_(field.target_potential(directions_)) {}

  void declare(Layout& layout) const override {
    layout.set_axis("direction", directions_.rows());
    layout.refer("/field/directions", {"direction", "component"},
                 "Fixed unit directions e: a ring of 360 in two dimensions, and otherwise random ones",
                 numbers_of(directions_));
    layout.refer("/field/V", {"direction"}, "The target's potential V(e) = E[y σ(x·e)] at /field/directions",
                 numbers_of(target_));
    layout.reserve("/field/potential", {"time", "direction"},
                   "The potential Φ(e) = E[r σ(x·e)] at /field/directions. The residual r is y - f for the "
                   "squared loss");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Vector potential = snapshot.problem().train
                                 ? on_rows(snapshot.problem(), snapshot.motion().residual)
                                 : field_.potential(snapshot.particles(), directions_);
    sink.put("/field/potential", numbers_of(potential));
  }

 private:
  // The field would compute the residual anew.
  Vector on_rows(const Problem& problem, const Vector& residual) {
    constexpr Index panel = 128, most_kept = 1 << 23;
    const Matrix& inputs = problem.train->inputs;
    if (kept_.empty() && directions_.rows() * inputs.rows() <= most_kept)
      kept_.resize(Blocks{inputs.rows(), panel}.count());
    const auto add_block = [&](Index first, Index count, VectorSpan sum) {
      for_each_block({count, panel}, 0, [&](Index offset, Index length) {
        Matrix unkept;
        Matrix& values = kept_.empty() ? unkept : kept_[(first + offset) / panel];
        if (values.size() == 0)
          values =
              activations(problem.flow.activation, directions_, inputs.middleRows(first + offset, length));
        sum += dense::times(values, residual.segment(first + offset, length));
      });
    };
    return sum_over_blocks(Blocks::at_most(256, inputs.rows(), panel), directions_.rows(),
                           product(directions_.rows(), inputs.rows(), inputs.cols() + 20), add_block) /
           inputs.rows();
  }

  Field& field_;
  Matrix directions_;
  Vector target_;
  std::vector<Matrix> kept_;  ///< σ(x·e) on each panel of rows, which is the same in every frame.
};

}  // namespace

std::unique_ptr<Observer> observe_field(Workspace& workspace) {
  return std::make_unique<FieldObserver>(workspace.meter.field(), workspace.problem.dim());
}

}  // namespace rhoflow
