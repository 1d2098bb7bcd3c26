#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rhoflow/curvature.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// A check is `skipped` if the run does not meet its hypotheses.
enum class Verdict { pass, fail, skipped };

/// "pass", "fail" or "skipped".
std::string_view name(Verdict verdict);

/// One law of docs/guides/verify.md, measured on a run. It passes if value ≤ threshold.
struct Check {
  std::string name;  ///< Such as "balance".
  Verdict status = Verdict::skipped;
  double value = std::numeric_limits<double>::quiet_NaN();      ///< NaN where it would mean nothing.
  double threshold = std::numeric_limits<double>::quiet_NaN();  ///< NaN if skipped.
  std::string reason{};                                         ///< Why it was skipped, or failed.
  std::string note{};                                           ///< What else was found, such as ranks.
};

/// The largest |Φ| that a search of the unit sphere found.
struct Peak {
  double value = 0;
  Vector direction;       ///< The unit vector at which it was found.
  bool is_exact = false;  ///< Otherwise the value is a lower bound.
};

/// What verify() found.
struct Verification {
  std::vector<Check> checks;
  double time = 0;  ///< The time of the last frame, which the members below are about.
  Peak peak;
  /// Whether the particles minimise J over all widths, where the peak settles that.
  std::optional<bool> is_global_minimum;
  /// A proved bound on how far J is above that minimum, if there is weight decay. Otherwise NaN.
  double excess = std::numeric_limits<double>::quiet_NaN();
  std::string conclusion;  ///< What the peak proves, as a sentence.
  /// If the frame is at rest, the Hessian's extreme eigenvalues and what they say.
  std::optional<Curvature> curvature;

  /// Whether no check failed.
  bool passed() const;
};

/// Checks the laws of the flow on a run's stored weights and data. A `required` check that would be skipped
/// fails. Throws InputError for a name that no check has.
Verification verify(const RunFile& file, const std::vector<std::string>& required = {});

}  // namespace rhoflow
