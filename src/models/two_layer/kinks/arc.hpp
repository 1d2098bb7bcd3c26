#pragma once

#include "models/two_layer/kinks/walker.hpp"
#include "support/linear_flow.hpp"

namespace rhoflow {

/// All of a particle but its direction and sign.
struct Lengths {
  double inner;  ///< |Θ|
  double outer;  ///< |θ|
  /// sign(δ) √|δ| for δ = θ² − |Θ|². It is stored, since computing it from the lengths would cancel.
  double excess;
};

/// The closed-form motion along one arc, between two planes, with both layers trained. The force v is
/// constant there, so Θ moves on a straight line. With γ = |v| and p the component of Θ along v, |θ| + p
/// grows as e^(γt), |θ| − p falls as e^(−γt), and weight decay multiplies everything by e^(−κt). A turn is
/// the tangent of the angle through which Θ has turned.
class CoupledArc {
 public:
  CoupledArc(const Lengths& start, const Slope& slope, double weight_decay);

  /// When θ or Θ reaches zero; infinite if neither does.
  double time_to_zero() const;
  /// The turn after `time`; infinite if it is a right angle or more.
  double turn_after(double time);
  /// The lengths at the time last given to turn_after().
  Lengths lengths_then() const;
  /// The lengths after a turn that the arc does reach, and in `time` how long that takes.
  Lengths after_turn(double turn, double& time) const;

 private:
  double sum_at(double outer, double along) const;
  Lengths scaled(double inner, double outer, double factor, double time) const;

  double unit_;  ///< The lengths below are in this unit, so that their squares cannot underflow.
  double inner_, outer_, excess_;
  double weight_decay_, rate_;
  double cosine_ = 1, sine_ = 0;  ///< Of the angle from the direction to the force.
  double invariant_;              ///< (|θ| + p)(|θ| − p)
  double rising_, falling_;       ///< |θ| + p and |θ| − p

  double time_ = 0, fade_ = 1, fade_less_one_ = 0;  ///< t, e^(−γt) and e^(−γt) − 1
  double radial_ = 0, sideways_ = 0;                ///< Θ(t), times e^(−γt)
};

/// The same with θ frozen: Θ(t) = e^(−κt) Θ + b |θ| v, where b = (1 − e^(−κt))/κ.
class InnerArc {
 public:
  InnerArc(const Lengths& start, const Slope& slope, double weight_decay)
      : start_(start), slope_(slope), weight_decay_(weight_decay) {}

  double time_to_zero() const;
  double turn_after(double time);
  Lengths lengths_then() const;
  Lengths after_turn(double turn, double& time) const;

 private:
  double time_for(double undamped) const;

  Lengths start_;
  Slope slope_;
  double weight_decay_;
  double radial_ = 0, sideways_ = 0;
};

}  // namespace rhoflow
