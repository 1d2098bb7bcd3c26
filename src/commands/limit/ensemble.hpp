#pragma once

#include <numbers>

#include "rhoflow/arrays.hpp"
#include "support/archive.hpp"

namespace rhoflow {

/// The 95% half-width of the mean of `count` samples of unit deviation: Student's t over √count.
double half_width_of_mean(Index count);

/// Number by number; NaN where either is.
Vector larger_of(const Vector& a, const Vector& b);

/// The statistics of the replicates of one width, number by number. The three errors add up to a 95%
/// half-width about the infinite-width, exact-time value.
class Ensemble {
 public:
  /// `may_branch` says that runs from nearly the same start might part for good, at any width. `fall` is the
  /// most that a doubling of the width is trusted to divide the bias by.
  explicit Ensemble(Index size, bool may_branch = false, double fall = std::numbers::sqrt2);

  void add(const Vector& whole);
  /// `halves` is the mean of two runs that each start from half of the particles of `whole`.
  void add(const Vector& whole, const Vector& halves);
  /// The change in a run when its time stepping is made much finer.
  void add_time_check(const Vector& change);

  /// The change in a run when it is given the directions that its probes found it to miss.
  void add_probe_check(const Vector& change);

  /// The mean of whole − halves, and its own 95% half-width.
  const Vector& doubling() const { return doubling_; }
  Vector doubling_error() const;
  /// Evidence that the last doubling divided that by no more than `factor`.
  void limit_fall(double factor);

  Index count() const { return count_; }
  /// Those that came with halves.
  Index halved() const { return halved_; }
  const Vector& mean() const { return mean_; }
  const Vector& largest() const { return largest_; }
  double fall() const { return fall_; }

  Vector scatter() const;
  Vector bias() const { return bias_of(doubling_.cwiseAbs()); }
  /// The part of the bias that the noise of its own estimate cannot explain.
  Vector firm_bias() const { return bias_of((doubling_.cwiseAbs() - doubling_error()).cwiseMax(0)); }
  Vector stepping() const;

  void serialise(Archive& archive);

 private:
  Vector bias_of(const Vector& doubling) const;

  bool may_branch_;
  double fastest_fall_, fall_;  ///< What each further doubling is trusted to divide the bias by.
  Index count_ = 0, halved_ = 0;
  Vector mean_, largest_;
  Vector spread_;  ///< The root of the summed squares of the deviations from the mean.
  Vector doubling_, doubling_spread_;
  Vector time_change_, probe_change_;
};

}  // namespace rhoflow
