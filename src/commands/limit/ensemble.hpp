#pragma once

#include <numbers>

#include "commands/limit/moments.hpp"

namespace rhoflow {

/// The statistics of the replicates of one width, and of their halves, number by number. The three errors add
/// up to a 95% half-width about the infinite-width, exact-time value.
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

  /// The statistics of Δ = whole − halves.
  const Moments& doubling() const { return doubling_; }
  /// Evidence that the last doubling divided Δ by no more than `factor`.
  void limit_fall(double factor);

  Index count() const { return whole_.count(); }
  const Vector& mean() const { return whole_.mean(); }
  const Vector& largest() const { return largest_; }
  double fall() const { return fall_; }

  Vector scatter() const { return whole_.half_width(); }
  Vector bias() const;
  Vector stepping() const;

  void serialise(Archive& archive);

 private:
  bool may_branch_;
  double fastest_fall_, fall_;  ///< What each further doubling is trusted to divide the bias by.
  Moments whole_, doubling_;
  Vector largest_, time_change_, probe_change_;
};

}  // namespace rhoflow
