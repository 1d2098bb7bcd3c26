#include <doctest/doctest.h>

#include "activation/activation.hpp"
#include "models/two_layer/field/sampled.hpp"
#include "support/problems.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {
namespace {

TEST_CASE("each activation in single precision is within a few of its roundings") {
  Eigen::ArrayXf heights = Eigen::ArrayXf::LinSpaced(1003, -3.2F, 3.2F).cube();
  heights.tail(3) << 1e-20F, -1e6F, 1e6F;
  for (const char* name :
       {"relu", "leaky-relu", "tanh", "erf", "sigmoid", "softplus", "gelu", "silu", "z/(1 + abs(z))"}) {
    CAPTURE(name);
    const Activation activation = activation_named(name, {.leak = 0.2});
    on_every_target([&] {
      Eigen::ArrayXd values = heights.cast<double>(), slopes(values.size());
      Eigen::ArrayXf single_values = heights, single_slopes(values.size());
      const auto apply = function_of(activation).apply;
      apply(HeightsOf<double>{values.data(), slopes.data(), nullptr, 1, values.size(), 0, 0, activation});
      apply(HeightsOf<float>{single_values.data(), single_slopes.data(), nullptr, 1, values.size(), 0, 0,
                             activation});
      CHECK(((single_values.cast<double>() - values).abs() <= 4e-7 * values.abs().max(0.2)).all());
      CHECK(((single_slopes.cast<double>() - slopes).abs() <= 4e-7).all());
    });
  }
}

TEST_CASE("the velocity in single precision is that in double, rounded, on any number of threads") {
  Draws draws(3);
  for (const auto sizes : {std::array<Index, 3>{1, 1, 1},
                           {37, 3, 20},
                           {700, 11, 150},
                           {300, 45, 40},
                           {530, 70, 333},
                           {40, 1030, 30}}) {
    const Index rows = sizes[0], dim = sizes[1], count = sizes[2];
    for (const char* name : {"relu", "tanh", "blob"}) {
      CAPTURE(name);
      CAPTURE(dim);
      const Sample sample{draws.matrix(rows, dim) / std::sqrt(dim), draws.vector(rows), {}};
      const Particles particles = draws.particles(count, dim);
      const Flow flow{.activation = activation_named(name, {.blob_width = 0.1})};
      const auto velocity = [&](Precision precision, int threads) {
        const Threads team(threads);
        Vector out;
        make_sampled_field(sample, flow, precision)->velocity(particles, flow, out);
        return out;
      };
      on_every_target([&] {
        const Vector single = velocity(Precision::single, 1);
        const double error = relative_error(single, velocity(Precision::full, 1));
        CHECK(error < 2e-6);
        CHECK((rows == 1 || error > 1e-10));
        CHECK((velocity(Precision::single, 3) == single));
      });
    }
  }
}

}  // namespace
}  // namespace rhoflow::testing
