#include "models/two_layer/field/series.hpp"

#include <algorithm>
#include <cmath>

#include "models/two_layer/field/simd/series_kernels.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

// √(n!/α!)
double root_multinomial(const FormulaTarget::Term& term) {
  double ways = 1;
  Index placed = 0;
  for (const Index power : term.powers) {
    for (Index k = 1; k <= power; ++k) ways *= static_cast<double>(++placed) / static_cast<double>(k);
  }
  return std::sqrt(ways);
}

}  // namespace

NeuronSeries::NeuronSeries(const Integrand& integrand, MatrixView inner, bool has_bias, Index terms,
                           double precision)
    : has_bias_(has_bias),
      precision_(precision),
      units_(Matrix::Zero(inner.cols() - (has_bias ? 1 : 0), simd::padded(inner.rows()))),
      lengths_(inner.rows()) {
  Eigen::ArrayXd centres = Eigen::ArrayXd::Zero(units_.cols()), spreads = centres;
  for (Index j = 0; j < count(); ++j) {
    spreads[j] = lengths_[j] = safe_norm(inner.row(j).data(), units_.rows());
    if (lengths_[j] != 0) units_.col(j) = inner.row(j).head(units_.rows()) / lengths_[j];
    if (has_bias) centres[j] = inner(j, units_.rows());
  }
  expansions_ =
      Averager(SphereLaw::normal(), integrand, terms + 1, precision, Averager::Range::of(centres, spreads))
          .expand(centres, spreads);
}

Vector NeuronSeries::tails() const {
  constexpr Index last_terms = 6;
  Vector tails = Vector::Zero(terms() + 1);
  if (count() == 0) return tails;
  for (const Averager::Expansion* expansion : {&expansions_.value, &expansions_.slope}) {
    const Row inverse = expansion->squares.head(count()).array().max(1e-300).inverse();
    const auto share = [&](Index n) {
      return expansion->terms.row(n).head(count()).array().square() * inverse;
    };
    Row seen = Row::Zero(count()), last = seen;
    for (Index n = terms(); n >= 0; --n) {
      seen += share(n);
      if (n == terms() + 1 - last_terms) last = seen;
    }
    // Parseval's identity resolves the tail only down to the precision. Below that, the last terms bound it.
    const Row unseen = expansion->squares.head(count()).array() * inverse - seen;
    Row left = (unseen > 10 * precision_).select(unseen, last);
    for (Index n = terms(); n >= 0; --n) {
      left += share(n);
      tails[n] = std::max(tails[n], std::sqrt(left.maxCoeff()));
    }
  }
  return tails;
}

NeuronSeries::Sources NeuronSeries::as_sources(const Vector& weights, const NormalRule& rings,
                                               Index terms) const {
  const Index total = count() * rings.nodes.size();
  Sources sources{Matrix(total, units_.rows()), Matrix(total, terms), Matrix(total, terms)};
  const Matrix values =
      weights.asDiagonal() * expansions_.value.terms.topLeftCorner(terms, count()).transpose();
  const Matrix slopes = weights.cwiseProduct(lengths_).asDiagonal() *
                        expansions_.slope.terms.topLeftCorner(terms, count()).transpose();
  for (Index ring = 0; ring < rings.nodes.size(); ++ring) {
    auto units = sources.units.middleRows(ring * count(), count());
    units = units_.leftCols(count()).transpose();
    units.rightCols(1) *= rings.nodes[ring];
    sources.values.middleRows(ring * count(), count()) = rings.weights[ring] * values;
    sources.slopes.middleRows(ring * count(), count()) = rings.weights[ring] * slopes;
  }
  return sources;
}

NeuronSeries::Sources NeuronSeries::as_sources(const GaussianRidges& teacher, Index terms) {
  Sources sources{teacher.units, Matrix::Zero(teacher.count(), terms), Matrix::Zero(teacher.count(), terms)};
  for (Index k = 0; k < teacher.count(); ++k) {
    const GaussianNeuron& neuron = teacher.neurons[k];
    const Index known = std::min(terms, neuron.series.rows());
    sources.values.row(k).head(known) = teacher.weights[k] * neuron.series.col(0).head(known);
    sources.slopes.row(k).head(known) =
        teacher.weights[k] * neuron.deviation * neuron.series.col(1).head(known);
  }
  return sources;
}

Matrix NeuronSeries::pulls(const Sources& sources) const {
  const Index dim = units_.rows(), stride = units_.cols(), terms = sources.values.cols();
  Matrix moments = Matrix::Zero(terms, stride), along_gradient = Matrix::Zero(dim, stride);
  for_each_block(
      {stride, 4 * simd::widest}, product(stride, sources.units.rows(), 4 * terms + 2 * dim),
      [&](Index first, Index length) {
        simd::add_series_terms(
            {units_.data() + first, expansions_.slope.terms.data() + first, moments.data() + first,
             along_gradient.data() + first, length, stride},
            {sources.units.data(), sources.values.data(), sources.slopes.data(), sources.units.rows()}, dim,
            terms);
      });
  return assemble(moments, along_gradient);
}

// M_n = Σ y_α √(n!/α!) e^α over |α| = n, and E[σ′ ∇y] = Σ a′_(n−1) ∇M_n / √n.
Matrix NeuronSeries::pulls(const FormulaTarget::Series& formula, const std::vector<Index>& columns) const {
  const Index stride = units_.cols(), degree = formula.degree(), variables = std::ssize(columns);
  std::vector<Matrix> powers(variables, Matrix::Ones(degree + 1, stride));
  for (Index v = 0; v < variables; ++v) {
    for (Index n = 1; n <= degree; ++n) {
      const Row next = powers[v].row(n - 1).array() * units_.row(columns[v]).array();
      // Flush tiny powers to 0, since their products would be subnormal and slow.
      powers[v].row(n) = (n > 8 && next.size() > 0) ? (next.abs() < 1e-35).select(0, next).eval() : next;
    }
  }
  Matrix moments = Matrix::Zero(degree + 1, stride), along_gradient = Matrix::Zero(units_.rows(), stride);
  Row monomial(stride);
  for (const FormulaTarget::Term& term : formula.terms) {
    const double coefficient = term.coefficient * root_multinomial(term);
    // e^α, with one power less of the variable `lowered`, if that is one.
    const auto evaluate = [&](double factor, Index lowered) {
      monomial.setConstant(factor);
      for (Index v = 0; v < variables; ++v) {
        if (const Index power = term.powers[v] - (v == lowered ? 1 : 0); power > 0)
          monomial *= powers[v].row(power).array();
      }
    };
    evaluate(coefficient, -1);
    moments.row(term.degree).array() += monomial;
    for (Index v = 0; v < variables; ++v) {
      if (term.powers[v] == 0) continue;
      evaluate(coefficient * product(term.powers[v]) / std::sqrt(term.degree), v);
      along_gradient.row(columns[v]).array() +=
          monomial * expansions_.slope.terms.row(term.degree - 1).array();
    }
  }
  return assemble(moments, along_gradient);
}

// |Θ| σ″ has the coefficients √(n + 1) a′_(n+1).
Matrix NeuronSeries::assemble(const Matrix& moments, const Matrix& along_gradient) const {
  const Matrix &values = expansions_.value.terms, &slopes = expansions_.slope.terms;
  Row potential = Row::Zero(units_.cols()), of_slope = potential, of_bend = potential;
  for (Index n = 0; n < moments.rows(); ++n) {
    potential += values.row(n).array() * moments.row(n).array();
    of_slope += slopes.row(n).array() * moments.row(n).array();
    of_bend += std::sqrt(n + 1) * slopes.row(n + 1).array() * moments.row(n).array();
  }
  const Index inputs = units_.rows();
  Matrix pulls(count(), inputs + (has_bias_ ? 2 : 1));
  pulls.leftCols(inputs) =
      (along_gradient + units_ * of_bend.matrix().asDiagonal()).leftCols(count()).transpose();
  if (has_bias_) pulls.col(inputs) = of_slope.head(count());
  pulls.rightCols(1) = potential.head(count()).transpose();
  return pulls;
}

}  // namespace rhoflow
