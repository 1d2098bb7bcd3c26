#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// An arithmetic expression of a user's, such as "x1 + max(x2, 0)^2". docs/reference/formulas.md has the
/// language.
class Formula {
 public:
  /// Throws InputError with the text and what is wrong with it; the caller adds the key.
  Formula(std::string text, std::vector<std::string> variable_names);

  /// The value on each row, whose columns begin with the variables. Threads that call it at once take turns.
  Vector values(const Eigen::Ref<const Matrix>& rows) const;

  /// The same, but throws InputError, with the point, if a value is not finite.
  Vector finite_values(const Eigen::Ref<const Matrix>& rows) const;

  /// The places of the variables that the text mentions, ascending.
  const std::vector<Index>& used_variables() const { return used_; }

 private:
  struct Parsed;

  std::string text_;
  std::vector<std::string> names_;
  std::vector<Index> used_;
  std::shared_ptr<Parsed> parsed_;
};

/// `formula` with each a < b < c as (a < b) < c, which is what it meant up to version 0.2.0.
std::string bracket_chains(const std::string& formula);

}  // namespace rhoflow
