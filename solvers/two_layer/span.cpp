#include "solvers/two_layer/span.hpp"

#include "models/two_layer/measure/size.hpp"
#include "solvers/two_layer/transformed.hpp"
#include "support/dense.hpp"

namespace rhoflow {
namespace {

class InSpan : public TransformedSolver {
 public:
  InSpan(const Problem& problem, const SolverSettings& settings, const Particles& particles,
         const Statistics& from)
      : TransformedSolver(particles),
        basis_(dense::orthonormal_rows(problem.train->inputs)),
        rest_(problem.start.inner()) {
    // Orthogonalise twice: if Θ lies in the span, the first remainder is rounding error, and not orthogonal
    // to it.
    for (int pass = 0; pass < 2; ++pass) {
      dense::add_product(dense::row_products(rest_, basis_), basis_, rest_, -1);
      for (Index j = 0; j < rest_.rows(); ++j) {
        const double length = safe_norm(rest_.row(j).data(), rest_.cols());
        if (length > 0) rest_.row(j) /= length;
      }
    }
    Sample& sample = reduced_.train.emplace();
    sample.inputs.setZero(problem.train->size(), basis_.rows() + 1);
    dense::row_products(problem.train->inputs, basis_, sample.inputs.leftCols(basis_.rows()));
    // Row i lies in the span of the first i + 1 basis vectors. Exact zeros beyond let the kernels skip them.
    sample.inputs.triangularView<Eigen::StrictlyUpper>().setZero();
    sample.targets = problem.train->targets;
    reduced_.flow = problem.flow;
    reduced_.start = reduce(problem.start);
    solver_ = make_solver(reduced_, settings, reduce(particles), from);
  }

 private:
  Particles reduce(const Particles& particles) const {
    Matrix inner(particles.count(), basis_.rows() + 1);
    dense::row_products(particles.inner(), basis_, inner.leftCols(basis_.rows()));
    inner.rightCols(1) = particles.inner().cwiseProduct(rest_).rowwise().sum();
    return {inner, particles.outer(), particles.mass(), particles.shard()};
  }

  void lift(const Particles& reduced, Particles& lifted) const override {
    lifted.inner() = reduced.inner().col(basis_.rows()).asDiagonal() * rest_;
    dense::add_product(reduced.inner().leftCols(basis_.rows()), basis_, lifted.inner());
    lifted.outer() = reduced.outer();
  }

  Matrix basis_;
  Matrix rest_;  ///< Each particle's unit direction outside the span.
};

}  // namespace

bool span_is_smaller(const Problem& problem) {
  // A frozen Θ must stay the same bit for bit, which a change of basis would break. The change pays only if
  // it removes a fifth of a dimension that is over 32.
  return problem.flow.trains_inner && problem.dim() > 32 &&
         5 * (problem.train->size() + 1) < 4 * problem.dim();
}

std::unique_ptr<Solver> make_in_span(const Problem& problem, const SolverSettings& settings,
                                     const Particles& particles, const Statistics& from) {
  return std::make_unique<InSpan>(problem, settings, particles, from);
}

}  // namespace rhoflow
