#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commands/limit/curves.hpp"
#include "record/layout.hpp"
#include "rhoflow/limit.hpp"
#include "support/archive.hpp"
#include "support/communicator.hpp"
#include "support/stopwatch.hpp"

namespace rhoflow {

class RunWriter;

/// Thrown when the search can go no further. The last saved level stands.
struct GiveUp {
  Status status;
  std::string reason;
};

/// What one search for a limit is about.
struct Study {
  const Config& config;
  const Data& data;
  Curves curves;
  double accuracy;
  Stopwatch clock;
  const std::atomic<bool>* stop;
  const Communicator& ranks = Communicator::alone();

  /// The seed of replicate `index` of a width.
  Index seed_of(Index width, Index index) const;

  /// Call between steps, on any thread. Throws Cancelled on a request to stop, and GiveUp once
  /// `limit.max_seconds` has passed.
  void check_for_stop() const;
  double seconds_left() const;
};

/// A way to approach the limit in levels, each with its own error.
class Refiner {
 public:
  virtual ~Refiner() = default;

  /// With one width there is no seeing whether the error falls.
  virtual Index fewest_levels() const { return 2; }

  /// The next piece of work after `levels`, with its predicted seconds and forecast. Throws GiveUp if there
  /// is none.
  virtual LimitLevel plan(const std::vector<LimitLevel>& levels) const = 0;

  /// Does it, and fills in the level's errors; or returns false if it gave no usable estimate. If it returns
  /// false or throws, the estimate is as it was.
  virtual bool measure(LimitLevel& level) = 0;

  virtual Estimate estimate() const = 0;

  /// Once the search has ended, measures what is too dear for every level, in at most `bytes` of the file.
  /// Throws as measure() does.
  virtual void complete(double /*bytes*/) {}

  /// Adds the datasets that only this method has, and writes those that it has only reserved.
  virtual void declare(Layout& /*layout*/) const {}
  virtual void fill(RunWriter& /*writer*/) const {}
  /// What a reader of the numbers should know.
  virtual std::vector<std::string> remarks() const { return {}; }

  /// What the other ranks do: their share of the lead's work, until it calls dismiss_ranks().
  virtual void serve() const {}

  /// Saves or restores all that later levels depend on. A state of the wrong size is std::out_of_range,
  /// and one of other code of the caller's is std::domain_error.
  virtual void serialise(Archive& archive) = 0;
};

/// The time-stepping error is measured by a run with this many times less tolerance, and with a stop halfway
/// between frames, since frames limit the early steps. That at least halves the error, so twice the
/// difference bounds it.
inline constexpr double checking_tightness = 16, stepping_margin = 2;
inline constexpr double least_tolerance = 2e-13;
inline constexpr Index most_replicates = 4096;
/// A level that is cut off gives nothing, so its predicted time must leave room to be wrong.
inline constexpr double room_for_overrun = 1.2;
/// Probes find only some of what a run misses, and give it only roughly its mass.
inline constexpr double probing_margin = 2;
/// If runs have parted for good, the limit is like one of them, and so within about two of their deviations.
inline constexpr double branching_margin = 2;
/// The least that a doubling is taken to divide the bias by. A bias that has not been seen to fall then
/// counts as twenty more doublings of the same.
inline constexpr double slowest_fall = 1.05;

/// Appends a measured level, which replaces the last if that has its width.
void add_level(std::vector<LimitLevel>& levels, LimitLevel level);

/// The error that a level would have with as many replicates as `like`.
double error_like(const LimitLevel& level, const LimitLevel& like);

/// Whether the error of the last width is above that of the one before it, as it is while wider runs are
/// still finding something that narrower ones miss.
bool is_rising(const std::vector<LimitLevel>& levels);

/// A tolerance that brings the last level's time-stepping error well below `error`. Fixed steps keep their 0.
double tolerance_for(const LimitLevel& last, double error);

/// Saves or restores a vector that must have this size.
void exchange_sized(Archive& archive, const std::string& name, Vector& values, Index size);

}  // namespace rhoflow
