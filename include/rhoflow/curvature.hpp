#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

class RunFile;

/// The extreme eigenvalues of the Hessian of J in the flow's own metric: see docs/guides/curvature.md.
struct Curvature {
  /// For a state at rest: whether the least eigenvalue is above `margin`, below −`margin`, or between the
  /// two. A direction of descent across a kink of σ also makes a saddle. It is `undecided` if the evidence
  /// supports none of these three.
  enum class Verdict { strict_minimum, saddle, flat, not_at_rest, undecided };

  /// One array of the model's weights, flattened.
  struct Part {
    std::string name;  ///< The path of its dataset.
    std::vector<Index> shape;
    Vector values;
  };

  double time = 0;
  Vector least;          ///< The least eigenvalues, ascending.
  Vector greatest;       ///< The greatest eigenvalues, descending.
  Index directions = 0;  ///< The total number of eigenvalues.
  double error = 0;      ///< Each of those listed is within this of an eigenvalue.
  Verdict verdict = Verdict::not_at_rest;
  /// How far the least eigenvalue must be from 0 for its sign to count.
  double margin = 0;
  /// A change of the weights, of length 1 in the metric, along which J falls: the eigenvector of a least
  /// eigenvalue below −`margin`, or a way across a kink. Empty if there is none.
  std::vector<Part> way_down;
  /// The grounds of a verdict that does not follow from the least eigenvalue; otherwise empty.
  std::string grounds;

  /// The verdict and its grounds, as a sentence.
  std::string conclusion() const;
};

/// "strict minimum", "saddle", "flat", "not at rest" or "undecided".
std::string_view name(Curvature::Verdict verdict);

/// The options of curvature().
struct CurvatureOptions {
  std::optional<double> time{};  ///< By default the end. It may lie between frames.
  Index count = 5;               ///< The number of eigenvalues to find at each end.
};

/// Finds those eigenvalues for a run of any model. Throws InputError for a time outside the run.
Curvature curvature(const RunFile& file, const CurvatureOptions& options = {});

}  // namespace rhoflow
