#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "activation/activation.hpp"
#include "activation/gaussian/averager.hpp"
#include "models/two_layer/field/hessian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/measure/orbits.hpp"
#include "support/random.hpp"

namespace rhoflow::testing {
namespace {

Problem population(std::vector<std::string> keys, Config& config) {
  keys.insert(keys.end(), {"data.samples=inf", "output.kernel_points=2", "particles.count=6"});
  config = parse_config("", keys);
  return make_problem(config);
}

TEST_CASE("an average over a sphere's coordinate is a fine sum over its angle") {
  constexpr Index angles = 200'000;
  const Eigen::ArrayXd angle =
      (Eigen::ArrayXd::LinSpaced(angles, 0.5, angles - 0.5)) * std::numbers::pi / angles;
  const Eigen::ArrayXd centres = Eigen::Array4d(-0.7, 0, 0.4, 30), spreads = Eigen::Array4d(1.3, 0.5, 2, 0.1);
  for (const double dim : {2.0, 3.0, 9.0, 400.0}) {
    const SphereLaw law(dim);
    const Eigen::ArrayXd eta = std::sqrt(dim) * angle.cos(),
                         weights = angle.sin().pow(dim - 2) / angle.sin().pow(dim - 2).sum();
    // The second orthonormal polynomial, from the moments.
    const Eigen::ArrayXd second =
        (eta.square() - 1) / std::sqrt((weights * (eta.square() - 1).square()).sum());
    for (const char* name : {"relu", "leaky-relu", "tanh", "min(max(z, -1), 2)"}) {
      const Integrand integrand(activation_named(name, {.leak = 0.2}));
      const Averager averager(law, integrand, 3, 1e-11, Averager::Range::of(centres, spreads));
      const Averager::Expansions found = averager.expand(centres, spreads);
      for (Index k = 0; k < centres.size(); ++k) {
        CAPTURE(dim);
        CAPTURE(name);
        const Matrix both = integrand.at(centres[k] + spreads[k] * eta);
        const Eigen::ArrayXd value = both.row(0), slope = both.row(1);
        CHECK(std::abs(averager.means(centres, spreads)[k] - (weights * value).sum()) < 1e-8);
        CHECK(std::abs(found.value.terms(2, k) - (weights * value * second).sum()) < 1e-7);
        CHECK(found.value.squares[k] == doctest::Approx((weights * value.square()).sum()).epsilon(1e-7));
        // The sum itself is only of first order at a gate.
        CHECK(std::abs(found.slope.terms(1, k) - (weights * slope * eta).sum()) < 1e-4);
      }
    }
  }
}

// With two directions to rotate an orbit is a circle, and evenly spaced neurons on it are an exact rule.
TEST_CASE("orbits move as the neurons on them do") {
  constexpr Index neurons = 128;
  for (const std::vector<std::string>& keys : std::vector<std::vector<std::string>>{
           {"flow.activation=relu"},
           {"flow.activation=leaky-relu", "teacher.hermite=[2]"},
           {"flow.activation=tanh", "data.bias=true", "teacher.bias=0.5", "teacher.activation=erf"},
           {"flow.activation=relu", "data.bias=true"}}) {
    CAPTURE(keys[0]);
    std::vector<std::string> all{"data.dim=3", "teacher.count=1", "teacher.kind=axes",
                                 "flow.weight_decay=0.1"};
    all.insert(all.end(), keys.begin(), keys.end());
    Config config;
    Problem plain = population(all, config);
    Orbits orbits = find_orbits(config, plain).value();
    orbits.precision = 1e-9;
    const Index dim = plain.dim();
    Particles start(2, dim - 1);
    start.weights() = 0.7 * Random(1, Purpose::particles).normal_vector(start.weights().size());
    plain.start = Particles(2 * neurons, dim);
    for (Index j = 0; j < plain.start.count(); ++j) {
      const auto own = start.inner().row(j / neurons);
      const double angle = 2 * std::numbers::pi * static_cast<double>(j) / neurons;
      plain.start.inner().row(j).head(3) << own[0], own[1] * std::cos(angle), own[1] * std::sin(angle);
      if (dim > 3) plain.start.inner()(j, 3) = own[2];
      plain.start.outer()[j] = start.outer()[j / neurons];
    }
    const Problem reduced = problem_of_orbits(orbits, start, plain.flow);
    Particles of_orbits = start, of_neurons = plain.start;
    const double loss = make_field(reduced)->velocity(start, plain.flow, of_orbits.weights());
    CHECK(loss == doctest::Approx(make_field(plain)->velocity(plain.start, plain.flow, of_neurons.weights()))
                      .epsilon(1e-7));
    for (Index j = 0; j < 2; ++j) {
      CHECK((of_orbits.inner().row(j).head(2) - of_neurons.inner().row(j * neurons).head(2)).norm() < 1e-6);
      CHECK(std::abs(of_orbits.outer()[j] - of_neurons.outer()[j * neurons]) < 1e-6);
      if (dim > 3) CHECK(std::abs(of_orbits.inner()(j, 2) - of_neurons.inner()(j * neurons, 3)) < 1e-6);
    }
  }
}

TEST_CASE("a formula's field and Hessian are those of the teacher that it restates") {
  for (const char* activation : {"flow.activation=softplus", "flow.activation=relu"}) {
    Config config;
    const Problem taught = population(
        {"data.dim=3", "teacher.count=2", "teacher.kind=axes", "teacher.hermite=[2, 4]", activation}, config);
    const Problem stated =
        population({"data.dim=3", "data.formula=x1^2 - 1 - (x2^4 - 6*x2^2 + 3)", activation}, config);
    Vector expected, found;
    const double loss = make_field(taught)->velocity(taught.start, taught.flow, expected);
    CHECK(make_field(stated)->velocity(taught.start, taught.flow, found) ==
          doctest::Approx(loss).epsilon(1e-12));
    CHECK((found - expected).norm() < 1e-11 * expected.norm());
    const PopulationHessian exact = population_hessian(taught, taught.start),
                            differenced = population_hessian(stated, taught.start);
    CHECK((differenced.gauss_newton - exact.gauss_newton).norm() < 1e-5 * exact.gauss_newton.norm());
    CHECK((differenced.blocks - exact.blocks).norm() < 1e-5 * exact.blocks.norm());
  }
}

}  // namespace
}  // namespace rhoflow::testing
