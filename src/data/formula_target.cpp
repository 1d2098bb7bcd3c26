#include "data/formula_target.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "config/option.hpp"
#include "data/formula_terms.hpp"
#include "data/generated.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow {
namespace {

// A series takes a product rule over its variables, and the cube has 2^k corners.
constexpr Index most_gaussian_variables = 8, most_boolean_variables = 16, most_named_input = 1024;

// Beyond a tenth, the change from one quadrature rule to another no longer bounds the error.
void require_resolved(const FormulaExpansion& expansion) {
  const double fine = expansion.series.mean_square, coarse = expansion.coarse.mean_square;
  if (!(std::abs(coarse - fine) <= 0.1 * fine)) {
    throw InputError(fmt::format(
        "two quadrature rules give it the mean squares {:.3g} and {:.3g}, so that is infinite, or "
        "the formula varies too fast to be integrated; give data.samples a number",
        fine, coarse));
  }
  if (!expansion.is_confirmed)
    throw InputError(
        "it has a feature that is too narrow for the quadrature rules; give data.samples a number");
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
  FormulaExpansion expansion = is_gaussian ? expand_formula(text, variables_) : FormulaExpansion();
  require_resolved(expansion);
  series_ = std::make_shared<const FormulaSeries>(std::move(expansion.series));
  coarse_series_ = std::make_shared<const FormulaSeries>(std::move(expansion.coarse));
  if (!is_gaussian) return;
  const std::vector<std::string> texts = split_terms(text);
  std::vector<FormulaSeries> of_terms;
  of_terms.reserve(texts.size() + 1);
  for (const std::string& term : texts)
    of_terms.push_back(texts.size() == 1 ? *series_ : expand_formula(term, variables_).series);
  of_terms.push_back({{{std::vector<Index>(count), 0, 1}}, 1});
  term_series_ = std::make_shared<const std::vector<FormulaSeries>>(std::move(of_terms));
}

Vector FormulaTarget::values(const Matrix& inputs) const {
  return formula_.finite_values(Matrix(inputs(Eigen::indexing::all, columns_)));
}

FormulaTarget FormulaTarget::in_own_coordinates() const {
  FormulaTarget moved = *this;
  std::iota(moved.columns_.begin(), moved.columns_.end(), 0);
  return moved;
}

FormulaTarget FormulaTarget::coarsened() const {
  FormulaTarget coarse = *this;
  coarse.series_ = coarse_series_;
  return coarse;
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
