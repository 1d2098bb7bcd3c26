#pragma once

#include "commands/limit/ensemble.hpp"
#include "commands/limit/runner.hpp"

namespace rhoflow {

/// Which runs make up a level, and how they enter its statistics.
class Sampler {
 public:
  /// The study and the runner must outlive it.
  Sampler(const Study& study, Runner& runner, const Family::Scaling& scaling)
      : study_(study), runner_(runner), scaling_(scaling) {}

  const Family::Scaling& scaling() const { return scaling_; }
  Ensemble empty_ensemble(Index size) const { return Ensemble(size, may_branch(), scaling_.fall_of_bias); }

  /// Adds the curves of those of the level's replicates that the ensemble lacks. It does not matter in how
  /// many parts a level is measured.
  void add_curves(const LimitLevel& level, Ensemble& ensemble) const;
  /// The statistics of the records of the level's kernel frames, which have `size` numbers.
  Ensemble kernel_frames(const LimitLevel& level, Index size) const;

 private:
  /// How many replicates get each kind of further run.
  struct Extras {
    Index checked, halved;
  };

  bool may_branch() const;
  Index checked_width(const LimitLevel& level) const;
  bool needs_halves(const Ensemble& ensemble, Index always_halved) const;
  void add_batch(const LimitLevel& level, Index count, Extras extras, Runner::Result result,
                 Ensemble& ensemble) const;

  const Study& study_;
  Runner& runner_;
  Family::Scaling scaling_;
};

/// An ensemble's mean and its bars, to which `rounding` is added.
Estimate estimate_of(const Ensemble& ensemble, const Parts& parts, const Vector& rounding);

}  // namespace rhoflow
