#include "support/quadrature.hpp"

#include <doctest/doctest.h>

#include <numbers>

#include "support/problems.hpp"

namespace rhoflow::testing {
namespace {

// The mean of σ(e·u) over uniform e, for a unit u.
double mean_relu(Index dim) {
  const double half = static_cast<double>(dim) / 2;
  return std::tgamma(half) / (2 * std::sqrt(std::numbers::pi) * std::tgamma(half + 0.5));
}

// The error of that mean over the directions of each of 200 seeds, or over one half of them.
Vector errors_of(Index count, Index dim, std::optional<Index> half = {}) {
  const Vector along = Draws(dim).vector(dim).normalized();
  Vector errors(200);
  for (Index seed = 0; seed < errors.size(); ++seed) {
    Vector values = (quadrature_directions(count, dim, seed) * along).cwiseMax(0);
    for (Index k = 0; k < count && half; ++k) values[k] *= quadrature_half(k, count, dim) == half ? 2 : 0;
    errors[seed] = values.mean() - mean_relu(dim);
  }
  return errors;
}

double rms(const Vector& values) {
  return values.norm() / std::sqrt(values.size());
}

TEST_CASE("quadrature directions are unit and unbiased, whatever their number") {
  for (const Index dim : {1, 2, 3, 4, 5, 8}) {
    for (const Index count : {1, 3, 50, 256}) {
      CAPTURE(dim);
      CAPTURE(count);
      CHECK(quadrature_directions(count, dim, 7).rowwise().norm().isOnes(1e-14));
      const Vector errors = errors_of(count, dim);
      CHECK(std::abs(errors.mean()) <= 4 * rms(errors) / std::sqrt(200) + 1e-15);
    }
  }
  CHECK(quadrature_directions(6, 4000, 0).rowwise().norm().isOnes(1e-13));
}

TEST_CASE("quadrature beats independent directions, and each half is as good as a set of that size") {
  for (const Index dim : {2, 3, 5}) {
    CAPTURE(dim);
    const double independent =
        std::sqrt((0.5 / static_cast<double>(dim) - std::pow(mean_relu(dim), 2)) / 512);
    const double error = rms(errors_of(512, dim));
    CHECK(error < independent / (dim == 2 ? 300 : 3));
    for (const Index half : {0, 1}) CHECK(std::abs(rms(errors_of(1024, dim, half)) / error - 1) < 0.3);
  }
}

TEST_CASE("a quadrature start is balanced, has its scale, and starts from f = 0") {
  const Problem problem =
      problem_of({"particles.init=quadrature", "particles.count=126", "particles.scale=0.5"});
  CHECK(problem.start.inner().rowwise().norm().isConstant(0.5, 1e-14));
  CHECK(problem.start.outer().cwiseAbs().isConstant(0.5, 1e-14));
  CHECK(network(problem.start, problem.points).isZero(1e-15));
}

}  // namespace
}  // namespace rhoflow::testing
