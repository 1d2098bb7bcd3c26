#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/formula_series.hpp"
#include "rhoflow/config.hpp"
#include "support/formula.hpp"

namespace rhoflow {

/// A formula y(z) of a few inputs, as the target of the population. On Gaussian inputs it comes with its
/// series.
class FormulaTarget {
 public:
  /// `variables` are the names of z, and `columns` their places in a row of inputs.
  FormulaTarget(const std::string& text, std::vector<std::string> variables, std::vector<Index> columns,
                bool is_gaussian);

  const std::vector<Index>& columns() const { return columns_; }
  const std::vector<std::string>& variables() const { return variables_; }
  /// On Gaussian inputs.
  const FormulaSeries& series() const { return *series_; }
  /// Those of each of split_terms(), and then that of the constant 1.
  const std::vector<FormulaSeries>& term_series() const { return *term_series_; }
  /// Throws InputError if a value is not finite.
  Vector values(const Matrix& inputs) const;

  /// The same target, for rows that begin with z.
  FormulaTarget in_own_coordinates() const;
  /// The same, with the coarse series of its expansion. What that changes shows the error of the series.
  FormulaTarget coarsened() const;

 private:
  Formula formula_;
  std::vector<std::string> variables_;
  std::vector<Index> columns_;
  std::shared_ptr<const FormulaSeries> series_, coarse_series_;
  std::shared_ptr<const std::vector<FormulaSeries>> term_series_;
};

/// That of `data.formula`, for inputs of these names; or null, unless it is the target of a population.
std::shared_ptr<const FormulaTarget> population_formula(const Config& config,
                                                        const std::vector<std::string>& inputs);

/// The greatest k of the xk that a formula mentions, and at least 1.
Index inputs_named_by(const std::string& formula);

}  // namespace rhoflow
