#include "data/formula_series.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "activation/gaussian/sphere_law.hpp"
#include "data/formula_terms.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/formula.hpp"
#include "support/parallel.hpp"
#include "support/quadrature.hpp"

namespace rhoflow {
namespace {

using Series = FormulaSeries;
using Term = FormulaSeries::Term;

// They bound the time of an expansion, to a fraction of a second, and that of each use of it.
constexpr double most_nodes = 3e6, most_terms = 40'000;
constexpr Index most_degree = 512;
// Coefficients below this share of rms y are rounding. They must be exactly 0: a direction that the target
// has no linear part in is a saddle of the dimension-free flow, which rounding would leave.
constexpr double negligible = 3e-14;

// The digits of `index` in this base, the most significant first.
std::vector<Index> digits_of(Index index, Index base, Index count) {
  std::vector<Index> digits(count);
  for (Index k = count - 1; k >= 0; --k, index /= base) digits[k] = index % base;
  return digits;
}

Vector values_on_grid(const Formula& formula, const NormalRule& rule, Index dim) {
  constexpr Index at_once = 4096;
  const Index side = rule.nodes.size();
  Vector values(std::llround(std::pow(side, dim)));
  for (Index first = 0; first < values.size(); first += at_once) {
    check_cancelled();
    Matrix points(std::min(at_once, values.size() - first), dim);
    for (Index i = 0; i < points.rows(); ++i) {
      for (Index k = dim - 1, rest = first + i; k >= 0; --k, rest /= side)
        points(i, k) = rule.nodes[rest % side];
    }
    values.segment(first, points.rows()) = formula.finite_values(points);
  }
  return values;
}

// Applies the matrix along every axis of a tensor. Each product turns the last axis into the first.
Vector along_each_axis(const Matrix& matrix, Vector tensor, Index dim) {
  for (Index axis = 0; axis < dim; ++axis) {
    const Matrix turned =
        dense::row_products(matrix, MatrixView(tensor.data(), tensor.size() / matrix.cols(), matrix.cols()));
    tensor = VectorView(turned.data(), turned.size());
  }
  return tensor;
}

// With each power below `count`. The rule is taken to resolve the powers below `trusted`.
Series project(const Formula& formula, Index dim, const NormalRule& rule, Index count, Index trusted) {
  const Matrix polynomials = SphereLaw::normal().weighted_polynomials(rule, count);
  const Vector values = values_on_grid(formula, rule, dim);
  const Vector coefficients = along_each_axis(polynomials, values, dim);
  Series series{.terms = {},
                .mean_square = along_each_axis(polynomials.topRows(1), values.cwiseAbs2(), dim)[0]};
  const double size = std::sqrt(series.mean_square);
  bool has_converged = true;
  for (Index index = 0; index < coefficients.size(); ++index) {
    if (!(std::abs(coefficients[index]) > negligible * size)) continue;
    std::vector<Index> powers = digits_of(index, count, dim);
    has_converged = has_converged && std::ranges::max(powers) < trusted;
    const Index degree = std::accumulate(powers.begin(), powers.end(), Index{0});
    series.terms.push_back({std::move(powers), degree, coefficients[index]});
  }
  std::ranges::stable_sort(series.terms, {}, &Term::degree);
  if (has_converged && product(series.terms.size()) <= most_terms) return series;

  const Index degree = std::min(count, product(series.terms.size()) > most_terms
                                           ? series.terms[std::llround(most_terms)].degree
                                           : count);
  double inner = 0, outer = 0;
  for (const Term& term : series.terms)
    (2 * term.degree < degree ? inner : outer) += term.coefficient * term.coefficient;
  // Parseval's identity shows what lies beyond the terms, unless that is lost in rounding.
  const double unseen = series.mean_square - inner - outer;
  series.tail = std::sqrt(outer + (unseen > negligible * series.mean_square ? unseen : 0)) / size;
  std::erase_if(series.terms, [&](const Term& term) { return term.degree >= degree; });
  return series;
}

// Whether the series gives the formula at Sobol points, as closely as its tail allows. A feature that lies
// between the nodes of a rule leaves no trace in the coefficients, and shows only here.
bool is_confirmed(const Series& series, const Formula& formula, Index dim) {
  constexpr Index most_products = 4'000'000, fewest_points = 512, most_points = 32'768;
  constexpr double tails_allowed = 3, rounding = 1e-9;
  const Index count =
      std::clamp<Index>(most_products / (1 + std::ssize(series.terms)), fewest_points, most_points);
  const Matrix points = quadrature_points(count, dim, 0).unaryExpr(&normal_quantile);
  std::vector<Matrix> polynomials;
  for (Index k = 0; k < dim; ++k) {
    Index highest = 0;
    for (const Term& term : series.terms) highest = std::max(highest, term.powers[k]);
    polynomials.push_back(
        SphereLaw::normal().weighted_polynomials({points.col(k), Eigen::ArrayXd::Ones(count)}, highest + 1));
  }
  Eigen::ArrayXd misfit = formula.finite_values(points), monomial(count);
  for (const Term& term : series.terms) {
    monomial.setConstant(term.coefficient);
    for (Index k = 0; k < dim; ++k) monomial *= polynomials[k].row(term.powers[k]).transpose().array();
    misfit -= monomial;
  }
  return std::sqrt(misfit.square().mean()) <=
         (tails_allowed * series.tail + rounding) * std::sqrt(series.mean_square);
}

struct Quadrature {
  Series series;
  std::vector<NormalRule> coarser_rules;  ///< For a series that has a tail.
};

// Gauss's rule is exact for polynomials, and its error on a kink falls only as 1/nodes. So a formula that it
// does not resolve gets panels, which meet at 0 where most kinks are, if there is room for enough of them.
Quadrature integrate(const Formula& formula, Index dim) {
  constexpr Index most_gauss_nodes = 128, panel_nodes = 15, nodes_per_degree = 8, fewest_panel_degrees = 64;
  // The series ends at two successive degrees that vanish, since an even or odd function lacks every other
  // one.
  constexpr Index empty_powers = 2;
  const auto side = static_cast<Index>(std::pow(most_nodes, 1 / static_cast<double>(dim)));
  const Index finest = std::min(side, most_gauss_nodes);
  const auto by_gauss = [&](Index nodes) {
    return project(formula, dim, gauss_rule(nodes), nodes, nodes - empty_powers);
  };
  // A few nodes could all miss a feature, such as a far threshold. These reach beyond eight deviations.
  const Index first = std::min<Index>(finest, 24), degrees = std::min(side / nodes_per_degree, most_degree);
  Series series;
  for (const Index nodes : std::set{first, finest}) {
    series = by_gauss(nodes);
    if (series.tail == 0 && is_confirmed(series, formula, dim)) return {std::move(series), {}};
  }
  // The error at a kink or a jump depends on where it falls between two nodes. With one node fewer, the nodes
  // lie between the others.
  if (degrees < fewest_panel_degrees)
    return {std::move(series), {gauss_rule(finest - 1), gauss_rule(3 * finest / 4)}};
  constexpr double reach = 12;
  const double width = 2 * reach * panel_nodes / static_cast<double>(std::min<Index>(side, 30'000));
  // The coarser rules also end sooner, to show what a formula that grows fast has far out.
  const auto coarser = [&](double widening) { return panel_rule({0.0}, reach - 1, widening * width); };
  return {project(formula, dim, panel_rule({0.0}, reach, width), degrees, degrees - empty_powers),
          {coarser(1.37), coarser(1.91), coarser(2.63)}};
}

// The rms of the difference of two series, over the degrees up to `degree`.
double distance(const Series& a, const Series& b, Index degree) {
  std::map<std::vector<Index>, double> differences;
  for (const auto& [series, sign] : {std::pair(&a, 1), std::pair(&b, -1)}) {
    for (const Term& term : series->terms) {
      if (term.degree <= degree) differences[term.powers] += sign * term.coefficient;
    }
  }
  double square = 0;
  for (const auto& [powers, difference] : differences) square += difference * difference;
  return std::sqrt(square);
}

// Returns the first half of the degrees and E y², each from the coarser rule that changes it most, since one
// rule can agree by chance. Raises the tail of the series to those changes.
Series coarsen(const Formula& formula, Index dim, Quadrature& quadrature) {
  Series& series = quadrature.series;
  const Index degree = series.degree() / 2;
  const auto change_of_square = [&](const Series& other) {
    return std::abs(other.mean_square / series.mean_square - 1);
  };
  Series coarse = series;
  double farthest = 0;
  for (const NormalRule& rule : quadrature.coarser_rules) {
    Series other = project(formula, dim, rule, degree + 1, degree + 1);
    if (change_of_square(other) > change_of_square(coarse)) coarse.mean_square = other.mean_square;
    if (const double apart = distance(series, other, degree); apart > farthest) {
      farthest = apart;
      coarse.terms = std::move(other.terms);
    }
  }
  std::erase_if(coarse.terms, [&](const Term& term) { return term.degree > degree; });
  series.tail = std::max({series.tail, change_of_square(coarse), farthest / std::sqrt(series.mean_square)});
  return coarse;
}

// Some terms of a sum, and the places of the variables that they use.
struct Summand {
  std::string text;
  std::set<Index> variables;
};

// The formula as a sum of parts that share no variable. Each gets a rule over its own variables, which can
// then be far finer than a rule over all of them.
std::vector<Summand> independent_summands(const std::string& text,
                                          const std::vector<std::string>& variables) {
  std::vector<Summand> summands;
  for (const std::string& term : split_terms(text)) {
    const std::vector<Index> used = Formula(term, variables).used_variables();
    Summand joined{"(" + term + ")", {used.begin(), used.end()}};
    if (used.empty()) joined.variables = {0};
    std::erase_if(summands, [&](const Summand& other) {
      if (std::ranges::find_first_of(other.variables, joined.variables) == other.variables.end())
        return false;
      joined.text = other.text + "+" + joined.text;
      joined.variables.insert(other.variables.begin(), other.variables.end());
      return true;
    });
    summands.push_back(std::move(joined));
  }
  if (summands.size() == 1) summands[0].text = text;
  return summands;
}

double mean_of(const Series& series) {
  return !series.terms.empty() && series.terms[0].degree == 0 ? series.terms[0].coefficient : 0;
}

// Adds a series in these of the sum's `dim` variables, of which the sum so far is independent.
void add_independent(const Series& part, const std::set<Index>& variables, Index dim, Series& sum) {
  const double unresolved =
      std::hypot(sum.tail * std::sqrt(sum.mean_square), part.tail * std::sqrt(part.mean_square));
  const double mean = mean_of(sum) + mean_of(part),
               size_of_parts = std::sqrt(sum.mean_square + part.mean_square);
  sum.mean_square = std::max(sum.mean_square + part.mean_square + 2 * mean_of(sum) * mean_of(part), 0.0);
  sum.tail = unresolved > 0 ? unresolved / std::sqrt(sum.mean_square) : 0;
  for (const Term& term : part.terms) {
    std::vector<Index> powers(dim);
    auto power = term.powers.begin();
    for (const Index variable : variables) powers[variable] = *power++;
    sum.terms.push_back({std::move(powers), term.degree, term.coefficient});
  }
  std::erase_if(sum.terms, [](const Term& term) { return term.degree == 0; });
  if (std::abs(mean) > negligible * size_of_parts) sum.terms.push_back({std::vector<Index>(dim), 0, mean});
  std::ranges::stable_sort(sum.terms, {}, &Term::degree);
}

}  // namespace

FormulaExpansion expand_formula(const std::string& text, const std::vector<std::string>& variables) {
  FormulaExpansion sum;
  for (const Summand& summand : independent_summands(text, variables)) {
    std::vector<std::string> names;
    names.reserve(summand.variables.size());
    for (const Index variable : summand.variables) names.push_back(variables[variable]);
    const Formula formula(summand.text, names);
    Quadrature quadrature = integrate(formula, std::ssize(names));
    const Series coarse =
        quadrature.series.tail > 0 ? coarsen(formula, std::ssize(names), quadrature) : quadrature.series;
    sum.is_confirmed = sum.is_confirmed && is_confirmed(quadrature.series, formula, std::ssize(names));
    add_independent(quadrature.series, summand.variables, std::ssize(variables), sum.series);
    add_independent(coarse, summand.variables, std::ssize(variables), sum.coarse);
  }
  return sum;
}

}  // namespace rhoflow
