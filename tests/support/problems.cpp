#include "support/problems.hpp"

#include <cmath>

#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow::testing {

std::filesystem::path case_file(const std::string& name, const std::string& file) {
  return std::filesystem::path(RHOFLOW_SOURCE_DIR) / "tests/cases" / name / file;
}

Problem problem_of(const Overrides& overrides) {
  Config config = parse_config("", overrides);
  return make_problem(config);
}

Problem case_problem(const std::string& name, const Overrides& overrides) {
  Config config = load_config(case_file(name), overrides);
  return make_problem(config);
}

Problem sampled_problem(const Matrix& inputs, const Vector& targets, const Particles& start,
                        const Flow& flow) {
  Problem problem;
  problem.train =
      Sample{inputs, targets, Vector::LinSpaced(targets.size(), 0, static_cast<double>(targets.size() - 1))};
  for (Index k = 1; k <= inputs.cols(); ++k) problem.encoding.columns.push_back(std::to_string(k));
  problem.encoding.shift = Vector::Zero(inputs.cols());
  problem.encoding.scale = Vector::Ones(inputs.cols());
  problem.start = start;
  problem.flow = flow;
  problem.points = inputs;
  return problem;
}

Particles solve(const Problem& problem, const SolverSettings& settings, double until) {
  const auto solver = make_solver(problem, settings, problem.start);
  solver->advance_to(until);
  return solver->particles();
}

Matrix Draws::matrix(Index rows, Index columns) {
  Matrix values(rows, columns);
  for (Index k = 0; k < values.size(); ++k) values.data()[k] = normal();
  return values;
}

Particles Draws::particles(Index count, Index dim) {
  const Matrix inner = matrix(count, dim) / std::sqrt(dim);
  const Vector outer = vector(count);
  return {inner, outer, (0.5 + vector(count).array().abs()) / static_cast<double>(count)};
}

Particles Draws::balanced(Index count, Index dim) {
  Particles drawn = particles(count, dim);
  drawn.outer() = drawn.outer().cwiseSign().cwiseProduct(drawn.inner().rowwise().norm());
  drawn.mass().setConstant(1 / static_cast<double>(count));
  return drawn;
}

Matrix Draws::rotation(Index dim) {
  return dense::orthonormal_rows(matrix(dim, dim));
}

double relative_error(const Matrix& value, const Matrix& expected) {
  if (value.rows() != expected.rows() || value.cols() != expected.cols()) return HUGE_VAL;
  const double error = (value - expected).norm() / (expected.isZero(0) ? 1 : expected.norm());
  return std::isnan(error) ? HUGE_VAL : error;
}

Threads::Threads(int count) : before_(thread_count()) {
  set_threads(count);
}

}  // namespace rhoflow::testing
