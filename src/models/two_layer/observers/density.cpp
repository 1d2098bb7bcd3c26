// /density and /latest: the particles in a plane, for viewers that cannot project them.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/two_layer/analysis/view.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr Index angles = 120;
constexpr double spacing = 2 * std::numbers::pi / angles;
// A browser's scatter plot slows down past this.
constexpr Index most_dots = 10'000;

// Counted from this rank's first.
std::vector<Index> shown_particles(const Particles& start) {
  std::vector<Index> shown = spread_particles(start.total(), most_dots);
  for (Index& particle : shown) particle -= first_in_network(start);
  return shown;
}

class DensityObserver : public Observer {
 public:
  explicit DensityObserver(const Problem& problem)
      : plane_(view_basis(problem, 2)), shown_(shown_particles(problem.start)) {}

  void declare(Layout& layout) const override {
    layout.set_axis("angle", angles);
    layout.set_axis("plane_axis", 2);
    layout.refer("/density/plane", {"plane_axis", "component"},
                 "The projection P of Θ on a plane: Θ's own up to two dimensions, and else that of the "
                 "teacher's first two neurons, or of the first two inputs",
                 numbers_of(plane_));
    layout.hold("/density/angle", {"angle"},
                "The angle of PΘ, in radians from -π, for the projection P in /density/plane",
                Vector::LinSpaced(angles, -std::numbers::pi, std::numbers::pi - spacing));
    layout.reserve("/density/plus", {"time", "angle"},
                   "The density of directions Σ μ |PΘ|² per radian, over the particles with θ ≥ 0. Each is "
                   "shared between its two nearest angles");
    layout.reserve("/density/minus", {"time", "angle"},
                   "The density of directions Σ μ |PΘ|² per radian, over the particles with θ < 0");
    declare_latest(layout);
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Particles& particles = snapshot.particles();
    const auto add_block = [&](Index first, Index count, VectorSpan sums) {
      for (Index j = first; j < first + count; ++j) {
        const double x = plane_.row(0).dot(particles.inner().row(j));
        const double y = plane_.row(1).dot(particles.inner().row(j));
        const double weight = particles.mass()[j] * (x * x + y * y) / spacing;
        if (!std::isfinite(weight)) continue;
        // Sharing a particle between two angles keeps the density continuous in Θ, so rounding cannot move
        // it.
        const double place = (std::atan2(y, x) + std::numbers::pi) / spacing;
        const auto below = static_cast<Index>(place);
        const double share = place - static_cast<double>(below);
        auto density = sums.segment(particles.outer()[j] < 0 ? angles : 0, angles);
        density[below % angles] += weight * (1 - share);
        density[(below + 1) % angles] += weight * share;
      }
    };
    Vector both = sum_over_blocks(Blocks::at_most(256, particles.count(), 512), 2 * angles,
                                  product(particles.count(), particles.dim() + 100, 8), add_block);
    ranks_of(particles).add_up(both);
    sink.put("/density/plus", numbers_of(both).first(angles));
    sink.put("/density/minus", numbers_of(both).last(angles));
  }

 private:
  void declare_latest(Layout& layout) const {
    const auto along = [&](const Vector& direction) {
      return [shown = shown_, direction](Numbers own) {
        const MatrixView rows(own.data(), std::ssize(own) / direction.size(), direction.size());
        Vector places = Vector::Zero(std::ssize(shown));
        for (Index k = 0; k < places.size(); ++k) {
          if (shown[k] >= 0 && shown[k] < rows.rows()) places[k] = rows.row(shown[k]).dot(direction);
        }
        return places;
      };
    };
    layout.set_axis("dot", std::ssize(shown_));
    layout.follow("/latest/x", {"dot"}, "The first component of PΘ in the latest frame", "/measure/inner",
                  along(plane_.row(0)));
    layout.follow("/latest/y", {"dot"}, "The second component of PΘ in the latest frame", "/measure/inner",
                  along(plane_.row(1)));
    layout.follow("/latest/outer", {"dot"}, "θ in the latest frame", "/measure/outer",
                  along(Vector::Ones(1)));
  }

  Matrix plane_;
  std::vector<Index> shown_;
};

}  // namespace

std::unique_ptr<Observer> observe_density(Workspace& workspace) {
  return std::make_unique<DensityObserver>(workspace.problem);
}

}  // namespace rhoflow
