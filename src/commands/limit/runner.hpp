#pragma once

#include <map>
#include <mutex>

#include "commands/limit/records.hpp"

namespace rhoflow {

/// One run of a model: its weights in each frame of a limit. A run that has come to rest has that state, and
/// its time, in all the later frames.
struct Path {
  std::vector<Vector> weights;
  Vector times, steps;

  /// As one vector, to pass among ranks.
  Vector packed() const;
  static Path unpack(const Vector& packed, Index frames);
};

/// Is shown each frame of a path in turn, and says whether the path is to keep its weights.
using FrameWatcher = std::function<bool(Index frame, double time, const Vector& weights)>;

/// Takes a model through the driver, with these keys, to each of `times`. Throws SolverFailure, or what
/// `check_for_stop` throws.
Path follow(const Model& model, Config keys, const std::vector<double>& times,
            const std::function<void()>& check_for_stop, const FrameWatcher& watch = {});

/// The keys of a draw's run.
Config keys_of(const Config& config, const Draw& draw, double check_tightness);

/// Runs a family's members, and observes them. It may be called on several threads at once. What it returns
/// depends on its arguments alone.
class Runner {
 public:
  /// What is wanted of a run.
  enum class Result {
    curves,         ///< Laid out by the study's Curves; empty if the draw has no members.
    kernel_frames,  ///< Laid out by Records::of_kernel_frames(); likewise.
    path,           ///< The packed Path of a draw that has one member.
  };

  /// All must outlive it.
  Runner(const Study& study, const Family& family, const Records& records);

  const Family& family() const { return family_; }

  /// Throws GiveUp if a solver fails, or as Study::check_for_stop() does.
  Vector run(const Draw& draw, Result result);

  /// The runs of a level are kept while there is room, so that the last level need not be run again for its
  /// kernels and its measure. Those of all but this level and the one before it are dropped here.
  void begin_level(const LimitLevel& level);

 private:
  struct Run {
    std::vector<Family::Member> members;
    std::vector<Path> paths;  ///< With the weights of the kernel frames, or of all for a measure.
    Vector curves{};
  };
  struct Kept {
    std::map<Draw, std::shared_ptr<const Run>> runs;
    double bytes = 0;
  };

  Vector measure(const Draw& draw, Result result);
  std::shared_ptr<const Run> find(const Draw& draw);
  Run simulate(const Draw& draw, Result result) const;
  void keep(const Draw& draw, Run run);
  void observe(const Family::Member& member, Observation& observation, double time, const Vector& weights,
               Sink& sink) const;
  Vector kernel_frames_of(const Run& run) const;

  const Study& study_;
  const Family& family_;
  const Records& records_;
  Family::Scaling scaling_;
  Matrix fresh_points_;   ///< As the members see them.
  bool points_are_rows_;  ///< f at the kernel points is then a record that the members make anyway.
  std::mutex mutex_;
  LimitLevel level_;
  Kept now_, before_;
};

}  // namespace rhoflow
