#include <doctest/doctest.h>

#include <string>

#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "support/problems.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {
namespace {

// Among them are parallel and opposite neurons, one along a teacher's, a tiny one and one at 0.
Particles awkward_particles(const Problem& problem, Draws& draws) {
  Particles particles = draws.particles(19, problem.dim());
  MatrixSpan inner = particles.inner();
  inner *= 0.6;
  inner.row(1) = 1.5 * inner.row(0);
  inner.row(2) = -inner.row(0);
  inner.row(3) = problem.teacher->inner().row(0);
  inner.row(4) *= 1e-9;
  inner.row(5).setZero();
  return particles;
}

// The reference takes one pair at a time, with series of its own for σ and σ′, or with closed forms.
TEST_CASE("neurons pull each other by their series as each pair does, to the precision asked") {
  Draws draws(3);
  for (const std::string activation : {"tanh", "gelu", "sigmoid", "sin(z) + 0.3*z^2", "tanh(z + 0.01)"}) {
    for (const std::string teacher : {"relu", "erf", "sign(z)"}) {
      for (const std::string bias : {"false", "true"}) {
        CAPTURE(activation);
        CAPTURE(teacher);
        CAPTURE(bias);
        const Problem problem = problem_of({"data.samples=inf", "data.dim=4", "particles.count=19",
                                            "flow.activation=" + activation, "teacher.activation=" + teacher,
                                            "data.bias=" + bias});
        const Particles particles = awkward_particles(problem, draws);
        GaussianField reference(problem);
        Vector expected, found;
        const double loss = reference.velocity(particles, problem.flow, expected);
        const Matrix rows = particles.inner().topRows(7), columns = particles.inner();
        const Matrix interaction = reference.interaction(rows, columns);
        on_every_target([&] {
          for (const double precision : {1e-4, 1e-8, 1e-12}) {
            const auto field = make_orbit_field(problem, precision);
            CHECK(std::abs(field->velocity(particles, problem.flow, found) - loss) < precision * loss);
            CHECK(relative_error(found, expected) < precision);
            CHECK(relative_error(field->interaction(rows, columns), interaction) < precision);
          }
        });
      }
    }
  }
}

}  // namespace
}  // namespace rhoflow::testing
