#pragma once

#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// y = Σ y_α He_α(z)/√α! in the Hermite polynomials of a few Gaussian inputs z.
struct FormulaSeries {
  struct Term {
    std::vector<Index> powers;  ///< α
    Index degree;               ///< |α|
    double coefficient;         ///< y_α
  };

  std::vector<Term> terms;  ///< By ascending degree.
  double mean_square = 0;   ///< E y², of the formula itself.
  /// The rms of the last half of the degrees and of all beyond them, over that of y; or, if that is more, the
  /// relative change of the rest from one quadrature rule to another. It is 0 if the series has converged, as
  /// that of a polynomial does.
  double tail = 0;

  Index degree() const { return terms.empty() ? 0 : terms.back().degree; }
};

struct FormulaExpansion {
  FormulaSeries series;
  /// The first half of the degrees, and E y², from coarser quadrature rules. It is the same if there is no
  /// tail.
  FormulaSeries coarse;
  /// Whether the series matches the formula between the nodes of its quadrature too.
  bool is_confirmed = true;
};

/// There must be a variable. Throws InputError if a value is not finite.
FormulaExpansion expand_formula(const std::string& text, const std::vector<std::string>& variables);

}  // namespace rhoflow
