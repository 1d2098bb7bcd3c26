#include "models/two_layer/field/series.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/two_layer/field/simd/series_kernels.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

// √(n!/α!)
double root_multinomial(const FormulaSeries::Term& term) {
  double ways = 1;
  Index placed = 0;
  for (const Index power : term.powers) {
    for (Index k = 1; k <= power; ++k) ways *= static_cast<double>(++placed) / static_cast<double>(k);
  }
  return std::sqrt(ways);
}

// The first `count` columns are neurons.
Vector tails_of(const Averager::Expansion& series, Index count, double precision) {
  constexpr Index last_terms = 6;
  Vector squares = Vector::Zero(series.terms.rows());
  if (count == 0) return squares;
  const Row inverse = series.squares.head(count).array().max(1e-300).inverse();
  Row unseen = series.squares.head(count).array() * inverse, share(count);
  for (Index n = 0; n < squares.size(); ++n) {
    share = series.terms.row(n).head(count).array().square() * inverse;
    unseen -= share;
    squares[n] = share.maxCoeff();
  }
  // Parseval's identity resolves the tail only down to the precision. Below that, the last terms bound it.
  double left = squares.tail(std::min(last_terms, squares.size())).sum();
  if (unseen.maxCoeff() > 10 * precision) left = std::max(left, unseen.maxCoeff());
  for (Index n = squares.size() - 1; n >= 0; --n) squares[n] = left += squares[n];
  return squares.cwiseSqrt();
}

// By Cauchy and Schwarz, the terms from n on add at most |c|ⁿ times the two tails. Without a bias, every
// other term of the usual activations is 0, since σ′ is even, or odd but for a constant.
std::vector<simd::SeriesTerm> terms_to_sum(const NeuronSeries::Sources& sources, const Vector& tails,
                                           Index count, double precision) {
  const Vector sizes = sources.slopes.topRows(count).cwiseAbs().rowwise().sum();
  const double negligible = precision * sizes.maxCoeff();
  std::vector<simd::SeriesTerm> terms;
  for (Index n = 0; n < count; ++n) {
    if (n > 0 && terms.back().order == n - 1 && sizes[n] <= negligible) continue;
    terms.push_back({n, precision / (tails[n] * sources.tails[n])});
  }
  return terms;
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
  Averager::Expansions series =
      Averager(SphereLaw::normal(), integrand, terms + 2, precision, Averager::Range::of(centres, spreads))
          .expand(centres, spreads, Averager::Wanted::slope);
  tails_ = tails_of(series.slope, count(), precision).head(terms + 1);
  means_ = series.value.terms.row(0);
  slopes_ = std::move(series.slope.terms);
}

NeuronSeries::Sources NeuronSeries::as_sources(const Vector& weights, const NormalRule& rings,
                                               Index terms) const {
  const Index total = count() * rings.nodes.size();
  Sources sources{Matrix(total, units_.rows()), Matrix(terms, total), weights.dot(means()), tails_};
  for (Index ring = 0; ring < rings.nodes.size(); ++ring) {
    auto units = sources.units.middleRows(ring * count(), count());
    units = units_.leftCols(count()).transpose();
    units.rightCols(1) *= rings.nodes[ring];
    const Vector factors = rings.weights[ring] * weights.cwiseProduct(lengths_);
    sources.slopes.middleCols(ring * count(), count()) =
        slopes_.topLeftCorner(terms, count()) * factors.asDiagonal();
  }
  return sources;
}

NeuronSeries::Sources NeuronSeries::as_sources(const GaussianRidges& teacher, Index terms) {
  Sources sources{teacher.units, Matrix::Zero(terms, teacher.count()), 0, Vector::Zero(terms + 1)};
  for (Index k = 0; k < teacher.count(); ++k) {
    const GaussianNeuron& neuron = teacher.neurons[k];
    const Index known = std::min(terms, neuron.series.rows());
    sources.slopes.col(k).head(known) =
        teacher.weights[k] * neuron.deviation * neuron.series.col(1).head(known);
    sources.mean += teacher.weights[k] * neuron.series(0, 0);
    for (Index n = 0; n <= terms; ++n) {
      const Index entry = std::min(n / GaussianNeuron::stride, std::ssize(neuron.tails) - 1);
      sources.tails[n] = std::max(sources.tails[n], neuron.tails[entry]);
    }
  }
  return sources;
}

Matrix NeuronSeries::pulls(const Sources& sources, Index terms) const {
  const std::vector<simd::SeriesTerm> summed = terms_to_sum(sources, tails_, terms, precision_);
  const Index dim = units_.rows(), stride = units_.cols(), kept = std::ssize(summed);
  Matrix source_slopes(sources.units.rows(), kept), probe_slopes(kept, stride);
  std::vector<Index> orders{0};
  for (Index k = 0; k < kept; ++k) {
    source_slopes.col(k) = sources.slopes.row(summed[k].order);
    probe_slopes.row(k) = slopes_.row(summed[k].order);
    orders.push_back(summed[k].order + 1);
  }
  Matrix moments = Matrix::Zero(kept + 1, stride), along_gradient = Matrix::Zero(dim, stride);
  // The cosines of one block of each stay in the cache between their three uses.
  const Blocks probes{stride, 4 * simd::widest}, pulling{sources.units.rows(), 256};
  for_each_block(probes, product(stride, pulling.items, 4 * kept + 2 * dim), [&](Index first, Index length) {
    Matrix cosines;
    for_each_block(pulling, 0, [&](Index from, Index size) {
      const auto units = sources.units.middleRows(from, size);
      cosines.setZero(size, length);
      dense::add_product(units, units_.middleCols(first, length), cosines);
      simd::sum_series({length, size, cosines.data(), &source_slopes(from, 0), &probe_slopes(0, first),
                        &moments(1, first), stride},
                       summed.data(), kept);
      dense::add_column_products(units, cosines, along_gradient.middleCols(first, length));
    });
  });
  moments.row(0).setConstant(sources.mean);
  for (Index k = 1; k <= kept; ++k) moments.row(k) *= 1 / std::sqrt(orders[k]);
  return assemble(orders, moments, along_gradient);
}

// The term of order n + 1 is |Θ| a′_n B_n cⁿ⁺¹/(n + 1), for the source's B_n.
Matrix NeuronSeries::covariances(const Sources& sources) const {
  const std::vector<simd::SeriesTerm> summed =
      terms_to_sum(sources, tails_, sources.slopes.rows(), precision_);
  Matrix sums = Matrix::Zero(sources.units.rows(), count());
  dense::add_product(sources.units, units_.leftCols(count()), sums);
  parallel_for(sums.rows(), product(sums.size(), summed.size(), 8), [&](Index k) {
    const Row cosines = sums.row(k), squares = cosines.square();
    Row sum = Row::Zero(count());
    Index above = summed.back().order;
    for (auto term = summed.rbegin(); term != summed.rend(); above = term++->order) {
      const Index n = term->order;
      sum = sum * (above > n + 1 ? squares : cosines) +
            sources.slopes(n, k) / product(n + 1) * slopes_.row(n).head(count()).array();
    }
    sums.row(k) = sum * cosines * lengths_.transpose().array();
  });
  return sums;
}

// M_n = Σ y_α √(n!/α!) e^α over |α| = n, and E[σ′ ∇y] = Σ a′_(n−1) ∇M_n / √n.
Matrix NeuronSeries::pulls(const FormulaSeries& formula, const std::vector<Index>& columns) const {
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
  for (const FormulaSeries::Term& term : formula.terms) {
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
      along_gradient.row(columns[v]).array() += monomial * slopes_.row(term.degree - 1).array();
    }
  }
  std::vector<Index> orders(degree + 1);
  std::iota(orders.begin(), orders.end(), 0);
  return assemble(orders, moments, along_gradient);
}

// |Θ| σ″ has the coefficients √(n + 1) a′_(n+1).
Matrix NeuronSeries::assemble(const std::vector<Index>& orders, const Matrix& moments,
                              const Matrix& along_gradient) const {
  Row per_length = Row::Zero(units_.cols()), of_slope = per_length, of_bend = per_length;
  for (Index k = 0; k < moments.rows(); ++k) {
    const Index n = orders[k];
    const auto moment = moments.row(k).array();
    if (n > 0) per_length += 1 / std::sqrt(n) * slopes_.row(n - 1).array() * moment;
    if (has_bias_) of_slope += slopes_.row(n).array() * moment;
    of_bend += std::sqrt(n + 1) * slopes_.row(n + 1).array() * moment;
  }
  const Index inputs = units_.rows();
  Matrix pulls(count(), inputs + (has_bias_ ? 2 : 1));
  pulls.leftCols(inputs) =
      (along_gradient + units_ * of_bend.matrix().asDiagonal()).leftCols(count()).transpose();
  if (has_bias_) pulls.col(inputs) = of_slope.head(count());
  pulls.rightCols(1) = moments.row(0).head(count()).transpose().cwiseProduct(means()) +
                       lengths_.cwiseProduct(per_length.head(count()).transpose().matrix());
  return pulls;
}

}  // namespace rhoflow
