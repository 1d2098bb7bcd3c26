#include "models/two_layer/kinks/gate_problem.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "models/two_layer/kinks/frozen_residual.hpp"
#include "support/problems.hpp"
#include "support/simd_targets.hpp"

namespace rhoflow::testing {
namespace {

Vector padded(const Vector& vector, const Planes& planes) {
  Vector wide = Vector::Zero(planes.width());
  wide.head(vector.size()) = vector;
  return wide;
}

// Slow, but on a convex problem sure.
Vector least_force_by_descent(const Planes& planes, const Pulls& pulls, Vector force) {
  Vector amounts = Vector::Zero(planes.count());
  for (int sweep = 0; sweep < 20'000; ++sweep) {
    for (Index i = 0; i < planes.count(); ++i) {
      const double best =
          std::clamp(amounts[i] - planes.normal(i).dot(force), pulls.above[i], pulls.below[i]);
      force += (best - amounts[i]) * planes.normal(i).transpose();
      amounts[i] = best;
    }
  }
  return force;
}

}  // namespace

TEST_CASE("parallel and opposite rows share a plane, and zero rows have none") {
  Matrix inputs(5, 2);
  inputs << 0.3, 0.4, 0, 0, -3, -4, 0.6, 0.8, 0.6, 0.8 + 1e-9;
  const Planes planes(inputs);
  CHECK_EQ(planes.count(), 2);
  CHECK_EQ(planes.rows()[1].plane, -1);
  CHECK_EQ(planes.rows()[2].plane, 0);
  CHECK_EQ(planes.rows()[2].length, -5);
  const Pulls pulls = planes.pulls((Vector(5) << 10, 7, 1, -20, 0).finished(), -1);
  CHECK_EQ(pulls.above[0], doctest::Approx(-(10 * 0.5 - 20 * 1) / 5));
  CHECK_EQ(pulls.below[0], doctest::Approx(1));
}

TEST_CASE("attracting planes give the least force, also where they outnumber the dimensions") {
  for (Index seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Draws draws(seed);
    const Index dim = draws.integer(2, 6), rows = draws.integer(1, 10);
    Matrix inputs = draws.matrix(rows, dim);
    if (seed % 2 == 0) inputs = inputs.array().round();
    const Planes planes(inputs);
    const Pulls pulls = planes.pulls(-draws.vector(rows).cwiseAbs(), 1);
    const Vector force = padded(0.3 * draws.vector(dim), planes);
    const Vector expected = least_force_by_descent(planes, pulls, force);
    on_every_target([&] {
      GateProblem gates(planes);
      gates.reset(force.data(), force.lpNorm<1>(), pulls);
      for (Index plane = 0; plane < planes.count(); ++plane) gates.start_on(plane);
      REQUIRE(gates.settle());
      CHECK_LT((gates.force() - expected).norm(), 1e-9);
    });
  }
}

TEST_CASE("a repelling plane is shut until the force leads off it") {
  const Planes planes(Matrix::Identity(2, 2));
  const Pulls pulls = planes.pulls(Eigen::Vector2d(2, 0), 1);
  for (const auto& [push, expected] : {std::pair(0.5, 1.5), std::pair(0.0, 0.0), std::pair(-0.5, -0.5)}) {
    GateProblem gates(planes);
    gates.reset(padded(Eigen::Vector2d(push, 1), planes).data(), 1, pulls);
    gates.start_on(0);
    REQUIRE(gates.settle_attracting());
    const double shut = gates.force()[0];
    REQUIRE(gates.settle());
    CHECK(std::pair(shut, gates.force()[0]) == std::pair(push, expected));
  }
}

TEST_CASE("the search for a way out of the origin finds the highest point of the sphere") {
  for (Index seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Draws draws(seed);
    const Index dim = 1 + seed % 3;
    const Matrix inputs = draws.matrix(12, dim);
    const Vector residual = draws.vector(12);
    const auto potential = [&](const Matrix& units) -> Vector {
      return (units * inputs.transpose()).cwiseMax(0) * residual / 12;
    };
    const Planes planes(inputs);
    const SphereMaximum maximum = maximise_on_sphere(planes, planes.pulls(residual, 1));
    CHECK_LT(std::abs(potential(maximum.direction.head(dim).transpose())[0] - maximum.value), 1e-13);
    CHECK_GE(maximum.value + 1e-13, potential(draws.matrix(5000, dim).rowwise().normalized()).maxCoeff());
  }
}

}  // namespace rhoflow::testing
