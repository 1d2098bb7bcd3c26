// What the mathematics says of any field, on seeded random problems.
#include <doctest/doctest.h>

#include <numeric>

#include "rhoflow/errors.hpp"
#include "support/problems.hpp"

namespace rhoflow::testing {
namespace {

template <class Check>
void on_random_problems(const Check& check) {
  for (Index seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Draws draws(seed);
    const Index dim = draws.integer(1, 7), rows = draws.integer(3, 40);
    const Matrix inputs = draws.matrix(rows, dim);
    const Vector targets = draws.vector(rows);
    Problem problem = sampled_problem(inputs, targets, draws.particles(draws.integer(2, 12), dim),
                                      {seed % 4 < 2 ? 0.0 : 0.3, seed % 3 != 1, seed % 3 != 2});
    if (seed % 2 == 1) {
      problem.train.reset();
      problem.teacher = draws.particles(3, dim);
    }
    check(problem, draws);
  }
}

Particles velocity_of(const Problem& problem) {
  Particles velocity = problem.start;
  make_field(problem)->velocity(problem.start, problem.flow, velocity.weights());
  return velocity;
}

Particles select(const Particles& particles, const std::vector<Index>& order) {
  return {particles.inner()(order, Eigen::indexing::all), particles.outer()(order), particles.mass()(order)};
}

}  // namespace

TEST_CASE("the velocity is minus the gradient of J per unit mass") {
  on_random_problems([](const Problem& problem, Draws&) {
    const Particles& start = problem.start;
    const auto field = make_field(problem);
    const auto objective = [&](Index component, double shift) {
      Vector weights = start.weights(), unused;
      weights[component] += shift;
      return field->velocity(start.with(weights), problem.flow, unused) +
             problem.flow.penalty(start.with(weights));
    };
    constexpr double step = 1e-6;
    Vector expected(start.weights().size());
    for (Index k = 0; k < expected.size(); ++k) {
      const bool is_inner = k < start.inner().size();
      const double mass = start.mass()[is_inner ? k / start.dim() : k - start.inner().size()];
      const bool moves = is_inner ? problem.flow.trains_inner : problem.flow.trains_outer;
      expected[k] = moves ? (objective(k, -step) - objective(k, step)) / (2 * step * mass) : 0;
    }
    CHECK_LT(relative_error(velocity_of(problem).weights(), expected), 1e-7);
  });
}

TEST_CASE("a balanced particle moves along the gradient of V plus the sum over U") {
  on_random_problems([](Problem problem, Draws& draws) {
    problem.flow = {};
    const Particles start = problem.start = draws.balanced(9, problem.dim());
    const auto field = make_field(problem);
    const auto potential = [&](const Matrix& at) -> Vector {
      return field->target_potential(at) +
             field->interaction(at, start.inner()) * start.mass().cwiseProduct(start.outer());
    };
    const Particles velocity = velocity_of(problem);
    CHECK_LT(relative_error(field->potential(start, start.inner()), potential(start.inner())), 1e-12);
    CHECK_LT(relative_error(velocity.outer(), potential(start.inner())), 1e-12);
    Matrix expected(start.count(), start.dim());
    for (Index k = 0; k < start.dim(); ++k) {
      Matrix shift = Matrix::Zero(start.count(), start.dim());
      shift.col(k).setConstant(1e-6);
      expected.col(k) =
          start.outer().cwiseProduct(potential(start.inner() + shift) - potential(start.inner() - shift)) /
          2e-6;
    }
    CHECK_LT(relative_error(velocity.inner(), expected), 1e-7);
  });
}

TEST_CASE("rotating the problem rotates the velocity") {
  on_random_problems([](const Problem& problem, Draws& draws) {
    const Matrix rotation = draws.rotation(problem.dim());
    Problem turned = problem;
    turned.start.inner() = problem.start.inner() * rotation;
    if (turned.train) turned.train->inputs = problem.train->inputs * rotation;
    if (turned.teacher) turned.teacher->inner() = problem.teacher->inner() * rotation;
    Particles expected = velocity_of(problem);
    expected.inner() = (expected.inner() * rotation).eval();
    CHECK_LT(relative_error(velocity_of(turned).weights(), expected.weights()), 1e-12);
  });
}

TEST_CASE("the order of particles and of rows does not matter") {
  on_random_problems([](const Problem& problem, Draws& draws) {
    std::vector<Index> order(problem.start.count());
    std::iota(order.begin(), order.end(), 0);
    for (Index& index : order) std::swap(index, order[draws.integer(0, std::ssize(order) - 1)]);
    Problem shuffled = problem;
    shuffled.start = select(problem.start, order);
    if (shuffled.train) {
      shuffled.train->inputs = problem.train->inputs.colwise().reverse();
      shuffled.train->targets = problem.train->targets.reverse();
    }
    CHECK_LT(relative_error(velocity_of(shuffled).weights(), select(velocity_of(problem), order).weights()),
             1e-13);
  });
}

TEST_CASE("splitting a particle in two changes nothing") {
  on_random_problems([](const Problem& problem, Draws&) {
    std::vector<Index> order(problem.start.count());
    std::iota(order.begin(), order.end(), 0);
    order.push_back(0);
    Problem split = problem;
    split.start = select(problem.start, order);
    split.start.mass()[0] *= 0.3;
    split.start.mass()[problem.start.count()] *= 0.7;
    CHECK_LT(relative_error(velocity_of(split).weights(), select(velocity_of(problem), order).weights()),
             1e-13);
  });
}

TEST_CASE("a large sample approaches the population") {
  const Overrides shared{"particles.count=6", "data.dim=3", "data.noise=0.5"};
  Overrides sampled = shared, exact = shared;
  sampled.emplace_back("data.samples=400000");
  exact.emplace_back("data.samples=inf");
  const Problem sample = problem_of(sampled), population = problem_of(exact);
  CHECK_LT(relative_error(velocity_of(sample).weights(), velocity_of(population).weights()), 0.01);
  CHECK_EQ(sample.scales().target, doctest::Approx(population.scales().target).epsilon(0.005));
  CHECK_EQ(sample.scales().input, doctest::Approx(population.scales().input).epsilon(0.005));
}

TEST_CASE("a field refuses the flow of another loss or activation, which it would not follow") {
  on_random_problems([](const Problem& problem, Draws& /*draws*/) {
    for (const char* keys : {"flow.loss = 'logistic'", "flow.activation = 'tanh'"}) {
      Vector velocity;
      CHECK_THROWS_AS(make_field(problem)->velocity(problem.start, make_flow(parse_config(keys)), velocity),
                      InputError);
    }
  });
}

}  // namespace rhoflow::testing
