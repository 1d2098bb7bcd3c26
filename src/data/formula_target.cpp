#include "data/formula_target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "activation/gaussian/sphere_law.hpp"
#include "config/option.hpp"
#include "data/formula_terms.hpp"
#include "data/generated.hpp"
#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using Series = FormulaTarget::Series;

// A series takes a product rule over its variables, and the cube has 2^k corners.
constexpr Index most_gaussian_variables = 8, most_boolean_variables = 16, most_named_input = 1024;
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
  std::ranges::stable_sort(series.terms, {}, &FormulaTarget::Term::degree);
  if (has_converged && product(series.terms.size()) <= most_terms) return series;

  const Index degree = std::min(count, product(series.terms.size()) > most_terms
                                           ? series.terms[std::llround(most_terms)].degree
                                           : count);
  double inner = 0, outer = 0;
  for (const FormulaTarget::Term& term : series.terms)
    (2 * term.degree < degree ? inner : outer) += term.coefficient * term.coefficient;
  // Parseval's identity shows what lies beyond the terms, unless that is lost in rounding.
  const double unseen = series.mean_square - inner - outer;
  series.tail = std::sqrt(outer + (unseen > negligible * series.mean_square ? unseen : 0)) / size;
  std::erase_if(series.terms, [&](const FormulaTarget::Term& term) { return term.degree >= degree; });
  return series;
}

// Gauss's rule is exact for polynomials, and its error on a kink falls only as 1/nodes. So a formula that it
// does not resolve gets panels, which meet at 0 where most kinks are, if there is room for enough of them.
Series expand(const Formula& formula, Index dim) {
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
  Series series = by_gauss(first);
  if (series.tail > 0 && finest > first) series = by_gauss(finest);
  if (series.tail == 0 || degrees < fewest_panel_degrees) return series;
  constexpr double reach = 12;
  const double width = 2 * reach * panel_nodes / static_cast<double>(std::min<Index>(side, 30'000));
  return project(formula, dim, panel_rule({0.0}, reach, width), degrees, degrees - empty_powers);
}

}  // namespace

FormulaTarget::FormulaTarget(const std::string& text, std::vector<std::string> variables,
                             std::vector<Index> columns, bool is_gaussian)
    : formula_(text, variables), variables_(std::move(variables)), columns_(std::move(columns)) {
  const Index count = std::ssize(columns_),
              most = is_gaussian ? most_gaussian_variables : most_boolean_variables;
  if (count > most) {
    throw InputError(fmt::format(
        "on the population it may use {} inputs, and it uses {}; give data.samples a number", most, count));
  }
  series_ = std::make_shared<const Series>(is_gaussian ? expand(formula_, count) : Series());
  if (!is_gaussian) return;
  const std::vector<std::string> texts = split_terms(text);
  std::vector<Series> of_terms;
  of_terms.reserve(texts.size() + 1);
  for (const std::string& term : texts)
    of_terms.push_back(texts.size() == 1 ? *series_ : expand(Formula(term, variables_), count));
  of_terms.push_back({{{std::vector<Index>(count), 0, 1}}, 1});
  term_series_ = std::make_shared<const std::vector<Series>>(std::move(of_terms));
}

Vector FormulaTarget::values(const Matrix& inputs) const {
  return formula_.finite_values(Matrix(inputs(Eigen::indexing::all, columns_)));
}

FormulaTarget FormulaTarget::in_own_coordinates() const {
  FormulaTarget moved = *this;
  std::iota(moved.columns_.begin(), moved.columns_.end(), 0);
  return moved;
}

FormulaTarget FormulaTarget::without_tail() const {
  if (series_->tail == 0) return *this;
  Series shorter = *series_;
  std::erase_if(shorter.terms, [&](const Term& term) { return 2 * term.degree > series_->degree(); });
  FormulaTarget cut = *this;
  cut.series_ = std::make_shared<const Series>(std::move(shorter));
  return cut;
}

std::shared_ptr<const FormulaTarget> population_formula(const Config& config,
                                                        const std::vector<std::string>& inputs) {
  const std::string& text = config.data.formula;
  if (!config.is_population() || text.empty()) return nullptr;
  try {
    std::vector<Index> columns = Formula(text, inputs).used_variables();
    if (columns.empty()) columns = {0};
    std::vector<std::string> variables;
    variables.reserve(columns.size());
    for (const Index column : columns) variables.push_back(inputs[column]);
    return std::make_shared<const FormulaTarget>(text, variables, columns, config.data.inputs == "gaussian");
  } catch (const InputError& error) {
    refuse(config, "data.formula",
           fmt::format("data.formula, with {} inputs: {}", inputs.size(), error.what()));
  }
}

Index inputs_named_by(const std::string& formula) {
  try {
    const std::vector<Index> used = Formula(formula, input_names(most_named_input)).used_variables();
    return used.empty() ? 1 : used.back() + 1;
  } catch (const InputError& error) {
    throw InputError(fmt::format("data.formula: {}", error.what()));
  }
}

}  // namespace rhoflow
