#pragma once

#include <memory>

#include "model/function_norm.hpp"
#include "model/policy.hpp"

namespace rhoflow {

/// Estimates a run's global error from its distance to a companion: a second integration at another
/// tolerance, from a start perturbed by a few units of rounding. Local error estimates cannot do this, since
/// the flow may later amplify or damp each step's error.
///
/// The first companion is the strict one, which is more accurate than the run. If it exceeds its work budget,
/// the cheap one replaces it and starts again from t = 0. See docs/methods/accuracy.md. The model must
/// outlive this.
class ErrorCheck {
 public:
  /// A frame of the run: when it is, and how many steps the run took to get there.
  struct Frame {
    double time = 0;
    Index steps = 0;
  };

  /// `plan` is the run's.
  ErrorCheck(const Model& model, const SolverPlan& plan);

  bool has_reached(const Frame& next) const { return is_lost_ || companion_time() >= next.time; }
  /// Tries one step of the companion. If that makes it switch to the cheap companion, frames() returns to 0.
  void step_towards(const Frame& next);
  /// The error of the run's weights in a frame that the companion has reached; infinite if the companion
  /// failed.
  double error_at(const Frame& next, const Vector& weights);
  /// Marks that frame as checked.
  void pass(const Frame& next);

  /// The number of frames checked.
  Index frames() const { return frames_; }
  /// Whether the strict companion has already given the error of the next frame.
  bool is_catching_up() const { return frames_ < strict_frames_; }
  double work() const { return strict_work_ + (companion_ ? companion_->statistics().work : 0); }
  void serialise(Archive& archive);

 private:
  const Companion& scheme() const { return is_strict_ ? plan_.strict : plan_.cheap; }
  void start_companion();
  void give_up_strict();
  double companion_time() const { return companion_ ? companion_->statistics().time : 0; }
  bool passes_frames() const;
  bool shortens_steps(const Frame& next) const;
  Index coarse_steps(const Frame& next) const;

  const Model& model_;
  SolverPlan plan_;
  bool is_strict_;
  Index strict_frames_ = 0;  ///< frames() when the strict companion was dropped.
  double strict_work_ = 0;   ///< Its work up to then.
  FunctionNorm norm_;
  std::unique_ptr<Stepper> companion_;  ///< Null until its first step.
  Vector pattern_;                      ///< The direction of the noise that is added after each step.
  double noise_;
  Frame last_;
  Index frames_ = 0;
  /// The run's steps so far, not counting intervals in which the companion was forced to take shorter ones.
  Index coarse_steps_ = 0;
  bool is_lost_ = false;
};

}  // namespace rhoflow
