#include "models/two_layer/field/hinges.hpp"

#include <doctest/doctest.h>

#include "activation/activation.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "support/random.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {
namespace {

// The reference integrates one pair at a time, by Mehler's series or by Boost's version of Owen's T.
TEST_CASE("hinges pull as the neurons that they make up do, to the precision asked") {
  constexpr Index count = 19, dim = 4;
  const NormalRule rings{Eigen::Array2d(1, -0.4), Eigen::Array2d(0.3, 0.7)};
  for (const char* name : {"relu", "leaky-relu", "min(max(z, -1), 2) + 0.3*z + 0.5"}) {
    for (const bool has_bias : {true, false}) {
      CAPTURE(name);
      CAPTURE(has_bias);
      const Integrand integrand(activation_named(name, {.leak = 0.2}));
      Particles sources(count, dim);
      sources.weights() = Random(has_bias ? 1 : 2, Purpose::quadrature, 0).normal_vector(count * (dim + 1));
      MatrixSpan inner = sources.inner();
      // Parallel, opposite and nearly parallel neurons, and two that are nearly always open or shut.
      inner.row(1) = 3 * inner.row(0);
      inner.row(2) = -inner.row(0);
      inner.row(3) = inner.row(0) + 1e-3 * inner.row(4);
      inner(5, dim - 1) = 60;
      inner(6, dim - 1) = -9;
      const ParticleView view = sources;
      const GaussianRidges ridges(view.inner(), view.mass().cwiseProduct(view.outer()), has_bias, integrand,
                                  shortest_series);
      const Matrix expected = 0.3 * ridges.pulls(ridges) + 0.7 * ridges.pulls(ridges, -0.4);
      const Hinges hinges = hinges_of(integrand).value();
      on_every_target([&] {
        for (const double precision : {1e-4, 1e-8, 1e-13}) {
          const Matrix found = HingePulls(hinges, has_bias, precision)(view.inner(), view, hinges, rings);
          CHECK((found - expected).norm() < precision * expected.norm());
        }
      });
    }
  }
}

}  // namespace
}  // namespace rhoflow::testing
