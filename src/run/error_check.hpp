#pragma once

#include <memory>

#include "model/function_norm.hpp"
#include "model/policy.hpp"

namespace rhoflow {

/// Measures a run's error against a companion: a second integration, from a few roundings away and on other
/// steps. A step's own estimate cannot do this, since the flow may later amplify an error or forget it.
/// The companion is a strict one while that is cheap. If it proves dear, a cheaper one starts again from the
/// first frame. docs/methods/accuracy.md has the method. The model must outlive this.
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
  /// Tries one step of the companion, or gives it up for the cheaper one, which sets frames() back to 0.
  void step_towards(const Frame& next);
  /// The error of the run's weights in a frame that the companion has reached; infinite if it was lost.
  double error_at(const Frame& next, const Vector& weights);
  /// Makes that frame the last.
  void pass(const Frame& next);

  /// Those that have been passed.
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
  Index strict_frames_ = 0;  ///< That the strict companion had passed when it was given up.
  double strict_work_ = 0;   ///< That it had done by then.
  FunctionNorm norm_;
  std::unique_ptr<Stepper> companion_;  ///< Null until its first step.
  Vector pattern_;                      ///< Of the noise that shows where rounding decides the flow.
  double noise_;
  Frame last_;
  Index frames_ = 0;
  Index coarse_steps_ = 0;  ///< The run's steps, up to the last frame, that the companion did not shorten.
  bool is_lost_ = false;
};

}  // namespace rhoflow
