// /terms: how much of each term of `data.formula` the network has learnt.
#include <algorithm>
#include <map>

#include "data/encoding.hpp"
#include "data/formula_terms.hpp"
#include "models/two_layer/field/series.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "support/dense.hpp"
#include "support/formula.hpp"

namespace rhoflow {
namespace {

constexpr Index most_rows = 4096;
// A singular value below this share of the largest means that some terms depend on each other.
constexpr double dependence = 1e-10;

// The matrix that takes values on the rows to their least-squares coefficients on the terms.
Matrix regression_on(const std::vector<std::string>& terms, const Encoding& encoding, const Matrix& inputs) {
  const Matrix raw = decode_inputs(encoding, inputs);
  const Index count = std::ssize(terms);
  Matrix design = Matrix::Ones(raw.rows(), count + 1);
  for (Index k = 0; k < count; ++k) {
    const Formula term(terms[k], encoding.columns);
    design.col(k) = term.values(raw);
    // The intercept would take half of a constant term.
    if (design.col(k).isConstant(design(0, k)) && design(0, k) != 0) design.col(count).setZero();
  }
  const Vector inverse_sizes =
      design.colwise().stableNorm().unaryExpr([](double size) { return size > 0 ? 1 / size : 0; });
  dense::Singular parts = dense::singular(design * inverse_sizes.asDiagonal());
  for (Index k = 0; k < parts.values.size(); ++k)
    parts.left.col(k) *= parts.values[k] > dependence * parts.values[0] ? 1 / parts.values[k] : 0;
  const Matrix right = inverse_sizes.asDiagonal() * parts.right.transpose();
  return dense::row_products(right.topRows(count), parts.left);
}

// The same for the Gaussian population, from E[f · term] of each term and then of the constant.
Matrix regression_on(const std::vector<FormulaSeries>& terms) {
  const Index count = std::ssize(terms);
  std::map<std::vector<Index>, Vector> coefficients;
  for (Index k = 0; k < count; ++k) {
    // The intercept would take half of a constant term.
    const auto is_constant = [](const FormulaSeries& term) {
      return term.degree() == 0 && !term.terms.empty();
    };
    if (k + 1 == count && std::ranges::count_if(terms, is_constant) > 1) break;
    for (const FormulaSeries::Term& term : terms[k].terms)
      coefficients.try_emplace(term.powers, Vector::Zero(count)).first->second[k] = term.coefficient;
  }
  Matrix gram = Matrix::Zero(count, count);
  for (const auto& [powers, column] : coefficients) gram += column * column.transpose();
  const Vector inverse_sizes =
      gram.diagonal().unaryExpr([](double square) { return square > 0 ? 1 / std::sqrt(square) : 0; });
  const auto [values, vectors] =
      dense::spectrum(inverse_sizes.asDiagonal() * gram * inverse_sizes.asDiagonal());
  const Vector inverses = values.unaryExpr([](double value) { return value > dependence ? 1 / value : 0; });
  const Matrix scaled = vectors * inverse_sizes.asDiagonal();
  Matrix inverse = Matrix::Zero(count - 1, count);
  dense::add_column_products(Matrix(inverses.asDiagonal() * scaled.leftCols(count - 1)), scaled, inverse);
  return inverse;
}

class TermObserver : public Observer {
 public:
  TermObserver(const Problem& problem, const std::string& formula) : terms_(split_terms(formula)) {
    const std::optional<Sample>& sample =
        problem.orbits ? problem.orbits->cube : (problem.test ? problem.test : problem.train);
    if (sample)
      inputs_ = problem.orbits ? sample->inputs : sample->inputs.topRows(std::min(sample->size(), most_rows));
    regression_ = sample ? regression_on(terms_, problem.encoding, inputs_)
                         : regression_on(problem.formula->term_series());
  }

  void declare(Layout& layout) const override {
    layout.set_axis("term", std::ssize(terms_));
    layout.hold_text("/terms/text", {"term"},
                     "The parts of data.formula between its outermost + and - signs. A formula with a "
                     "condition outside brackets, or with over 64 parts, is one term",
                     terms_);
    layout.reserve("/terms/coefficient", {"time", "term"},
                   "The least-squares coefficients of f on the terms and a constant, which are 1 once f is "
                   "the target. The fit is on up to 4096 test rows, or else training rows, or on the whole "
                   "population");
  }

  void record(Snapshot& snapshot, Sink& sink) override {
    const Problem& problem = snapshot.problem();
    const Vector values =
        inputs_.size() > 0
            ? problem.encoding.decode_targets(function_of(problem, snapshot.particles(), inputs_))
            : correlations(problem, snapshot.particles());
    const Vector coefficients = dense::times(regression_, values);
    sink.put("/terms/coefficient", numbers_of(coefficients));
  }

 private:
  static Vector correlations(const Problem& problem, const Particles& particles) {
    constexpr double precision = 1e-14;
    const std::vector<FormulaSeries>& terms = problem.formula->term_series();
    const Index degree = std::ranges::max(terms, {}, &FormulaSeries::degree).degree();
    const Integrand integrand(problem.flow.activation);
    const NeuronSeries series(integrand, particles.inner(), problem.encoding.bias, degree + 1, precision);
    Vector sums(terms.size());
    for (Index k = 0; k < sums.size(); ++k) {
      const Vector potentials = series.pulls(terms[k], problem.formula->columns()).rightCols(1);
      sums[k] = integral(particles, potentials.cwiseProduct(particles.outer()));
    }
    return sums;
  }

  std::vector<std::string> terms_;
  Matrix inputs_, regression_;
};

}  // namespace

std::unique_ptr<Observer> observe_terms(Workspace& workspace, const std::string& formula) {
  return std::make_unique<TermObserver>(workspace.problem, formula);
}

}  // namespace rhoflow
