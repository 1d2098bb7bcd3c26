#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// The largest error that a frame may have in a run that was asked for `tolerance`: ten times that, and at
/// most 0.03. A frame within it is said to hold.
double error_bound(double tolerance);

/// What a run measures the error of: "f", or "the particles" of a model without data.
std::string subject_of_error(const Config& config);

/// The measured error of a run's frames: the root mean square error of f over its size.
struct Accuracy {
  double bound = 0;            ///< error_bound() of the run's tolerance.
  std::vector<double> times;   ///< The time of each frame.
  std::vector<double> errors;  ///< The error of each frame; NaN where it was not measured.
  std::string subject = "f";   ///< subject_of_error() of the run.

  /// Whether some frame was measured and does not hold.
  bool misses() const { return largest_error() > bound; }
  /// The largest error of any frame. NaN if no frame was measured.
  double largest_error() const;
  /// The last time up to which every frame holds. NaN if no frame was measured.
  double reliable_until() const;
  /// largest_error() and reliable_until(), in words.
  std::string describe() const;
  /// A warning if the run is not reliable at this time.
  std::optional<std::string> doubt_at(double time) const;
};

/// The errors that the run measured. A file from a version that did not measure them gives NaN in every
/// frame.
Accuracy read_accuracy(const RunFile& file);

/// A bound on the error of each frame's "loss", "objective" or "test_loss", from the measured error of f. NaN
/// where that was not measured.
Vector loss_errors(const RunFile& file, const std::string& diagnostic);

/// The last frame's "loss", "objective" or "test_loss", rounded to its significant digits, as in "0.1884". If
/// none is significant it is an upper bound, as in "< 3e-12".
std::string reliable_digits(const RunFile& file, const std::string& diagnostic);

}  // namespace rhoflow
