#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/function_norm.hpp"

namespace rhoflow {

/// Decides when a run has come to rest. Small velocities make a state only a candidate, since a slow mode or
/// a flat saddle has them too. A second solver, the lookahead, then integrates on from it with geometrically
/// growing steps, up to the horizon: the latest time at which double precision still resolves the flow. The
/// run is at rest if f does not change in that time. See docs/methods/accuracy.md.
class RestCheck {
 public:
  enum class Verdict { none, at_rest, undecided };

  /// The model must outlive this. `settings` are the run's.
  RestCheck(const Model& model, const SolverSettings& settings);

  /// Whether the run must wait for look() before its next step.
  bool is_due(const Statistics& run) const {
    return verdict_ == Verdict::none && (lookahead_ || run.steps != seen_steps_);
  }
  /// Tests whether the run's present state is a candidate, or tries one step of the lookahead.
  void look(Stepper& run);

  Verdict verdict() const { return verdict_; }
  /// The verdict in words, with the numbers and, if it is undecided, a remedy.
  std::string reason(Stepper& run);

  double work() const { return work_; }
  void serialise(Archive& archive);

 private:
  /// Counts the attempted steps since the time last doubled.
  struct DoublingCount {
    double since = 0;
    Index attempts = 0;

    Index count(double time);
  };

  void test(Stepper& run);
  void start_lookahead(const Vector& weights, const Statistics& from);
  void step_lookahead(Stepper& run);
  std::optional<std::string> hidden_motion_of(Stepper& run) const;
  std::string remedy() const;
  double horizon(const Vector& weights) const;
  double spread(const Statistics& run) const;

  const Model& model_;
  std::unique_ptr<RestCriteria> criteria_;
  Scales scales_;
  SolverSettings lookahead_settings_;
  double resolved_time_;
  double threshold_;
  FunctionNorm norm_;

  Verdict verdict_ = Verdict::none;
  Index seen_steps_ = -1;
  /// No state before this time is a candidate, because the last lookahead saw f change.
  double moves_until_ = 0;
  std::unique_ptr<Stepper> lookahead_;
  FunctionNorm::Values at_candidate_;
  double spread_ = 0;
  double still_until_ = 0;  ///< The time up to which a lookahead saw no change in f.
  DoublingCount run_doubling_, lookahead_doubling_;
  double work_ = 0;
};

}  // namespace rhoflow
