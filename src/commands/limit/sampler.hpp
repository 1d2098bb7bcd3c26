#pragma once

#include <memory>

#include "commands/limit/runner.hpp"

namespace rhoflow {

/// What some replicates say of the limit, number by number. The three errors add up to a 95% half-width.
struct Averages {
  Vector mean, largest;
  Vector scatter, bias, stepping;
  double neurons = 0;  ///< Of all the widest replicates, in one layer.

  /// The mean and its bars, to which `rounding` is added.
  Estimate estimate(const Parts& parts, const Vector& rounding) const;
};

/// Which runs make up a level, and how the limit and its errors follow from them.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Makes those runs of the level that have not been made, and fills in the parts of its error. It does not
  /// matter in how many calls a width gets its replicates. If it throws, the averages are as they were.
  virtual void measure(LimitLevel& level) = 0;
  /// Those of the study's curves, at the last level.
  virtual Averages curves() const = 0;
  /// Those of the records of the kernel frames, at a level no wider than the last.
  virtual Averages kernel_frames(const LimitLevel& level, const Parts& parts) const = 0;
  /// What a doubling of the width is trusted to divide the bias by.
  virtual double fall() const = 0;

  /// `level` is the last one, of which the width and the tolerance are known. It restores the replicates.
  virtual void serialise(Archive& archive, LimitLevel& level) = 0;
};

// docs/methods/limit.md has both methods. The study and the runner must outlive the sampler.

/// The mean of one width. Its bias is bounded by comparing runs with their own two halves.
std::unique_ptr<Sampler> make_halving(const Study& study, Runner& runner, const Family::Scaling& scaling);
/// Extrapolation in 1/m from independent runs of three widths.
std::unique_ptr<Sampler> make_extrapolation(const Study& study, Runner& runner,
                                            const Family::Scaling& scaling);

/// Whether runs from nearly the same start might part for good. A gradient flow to a finite time depends
/// continuously on its start, but fixed steps can be chaotic, and the state of rest can depend on any detail.
bool may_branch(const Config& config);

/// How many replicates to run together, if each gives this many numbers.
Index batch_size(Index numbers);

}  // namespace rhoflow
