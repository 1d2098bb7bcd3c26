#include "models/two_layer/kinks/arc.hpp"

#include <algorithm>
#include <cmath>

#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

// std::hypot, but faster: that is called only if the squares would overflow or underflow.
double length_of(double a, double b) {
  const double squares = a * a + b * b;
  return squares > 1e-280 && squares < 1e280 ? std::sqrt(squares) : std::hypot(a, b);
}

double turn_to(double radial, double sideways) {
  if (sideways == 0) return 0;
  return radial > 0 ? sideways / radial : HUGE_VAL;
}

}  // namespace

CoupledArc::CoupledArc(const Lengths& start, const Slope& slope, double weight_decay)
    : unit_(std::max(start.inner, start.outer)),
      inner_(start.inner / unit_),
      outer_(start.outer / unit_),
      excess_(start.excess / unit_),
      weight_decay_(weight_decay),
      rate_(length_of(slope.radial, slope.tangent)) {
  if (rate_ > 0) {
    cosine_ = slope.radial / rate_;
    sine_ = slope.tangent / rate_;
  }
  const double along = inner_ * cosine_, across = inner_ * sine_;
  // Of the two equal forms, the one with the smaller terms cancels less.
  invariant_ = excess_ < 0 && outer_ < across ? (outer_ + along) * (outer_ - along)
                                              : excess_ * std::abs(excess_) + across * across;
  rising_ = sum_at(outer_, along);
  falling_ = sum_at(outer_, -along);
}

// outer + along, without cancellation.
double CoupledArc::sum_at(double outer, double along) const {
  return along >= 0 ? outer + along : invariant_ / (outer - along);
}

double CoupledArc::time_to_zero() const {
  if (rising_ < 0) return std::log1p(2 * outer_ / -rising_) / (2 * rate_);
  if (sine_ == 0 && cosine_ < 0 && rising_ > 0) return std::log1p(2 * inner_ / rising_) / (2 * rate_);
  return HUGE_VAL;
}

double CoupledArc::turn_after(double time) {
  time_ = time;
  const double exponent = rate_ * time;
  const bool is_brief = exponent < 0.5;
  fade_less_one_ = std::expm1(-exponent);
  fade_ = is_brief ? 1 + fade_less_one_ : std::exp(-exponent);
  const double travelled = -fade_less_one_ * (rising_ + falling_ * fade_) / 2;
  sideways_ = travelled * sine_;
  // If Θ is heading for the origin the first form cancels, so the second is used.
  radial_ = is_brief || cosine_ >= 0
                ? inner_ * fade_ + travelled * cosine_
                : (rising_ - falling_ * fade_ * fade_) / 2 * cosine_ + inner_ * sine_ * sine_ * fade_;
  return turn_to(radial_, sideways_);
}

// The smaller length is taken as computed, and the larger from the balance law, which thus holds to rounding.
Lengths CoupledArc::scaled(double inner, double outer, double factor, double time) const {
  const double excess = excess_ == 0 ? 0 : excess_ * unit_ * std::exp(-weight_decay_ * time);
  const double smaller = (excess_ >= 0 ? inner : std::max(outer, 0.0)) * factor * unit_;
  const double larger = excess == 0 ? smaller : length_of(smaller, excess);
  return excess_ >= 0 ? Lengths{smaller, larger, excess} : Lengths{larger, smaller, excess};
}

Lengths CoupledArc::lengths_then() const {
  if (rising_ == 0) return scaled(inner_, outer_, std::exp(-(rate_ + weight_decay_) * time_), time_);
  const double outer = fade_ > 0.5 ? outer_ + falling_ * fade_less_one_ * (2 + fade_less_one_) / 2
                                   : (rising_ + falling_ * fade_ * fade_) / 2;
  const double growth = weight_decay_ == 0 ? 1 / fade_ : std::exp((rate_ - weight_decay_) * time_);
  return scaled(length_of(radial_, sideways_), outer, growth, time_);
}

Lengths CoupledArc::after_turn(double turn, double& time) const {
  const double stretch = inner_ / (sine_ - turn * cosine_);
  const double travelled = stretch * turn;
  const double inner = stretch * sine_ * std::sqrt(1 + turn * turn);
  const double along = stretch * sine_ * (cosine_ + turn * sine_);
  const double outer =
      excess_ >= 0 ? length_of(inner, excess_)
                   : std::sqrt(std::max(0.0, outer_ * outer_ + travelled * (inner_ * cosine_ + along)));
  const double ratio = along >= 0 ? sum_at(outer, along) / rising_ : falling_ / sum_at(outer, -along);
  // `ratio` is e^(γt). This form of ratio − 1 does not cancel on a short arc.
  time = std::log1p(travelled * (1 + ratio) / (outer_ + outer)) / rate_;
  return scaled(inner, outer, weight_decay_ == 0 ? 1 : std::exp(-weight_decay_ * time), time);
}

// The time at which (e^(κt) − 1)/κ is `undamped`.
double InnerArc::time_for(double undamped) const {
  return weight_decay_ == 0 ? undamped : std::log1p(weight_decay_ * undamped) / weight_decay_;
}

double InnerArc::time_to_zero() const {
  if (slope_.tangent > 0 || slope_.radial >= 0) return HUGE_VAL;
  return time_for(start_.inner / (start_.outer * -slope_.radial));
}

double InnerArc::turn_after(double time) {
  const double push = damped_time(weight_decay_, time) * start_.outer;
  radial_ = std::exp(-weight_decay_ * time) * start_.inner + push * slope_.radial;
  sideways_ = push * slope_.tangent;
  return turn_to(radial_, sideways_);
}

// The floor keeps weight decay from taking Θ to exactly 0, where the particle would lose its direction.
Lengths InnerArc::lengths_then() const {
  return {std::max(length_of(radial_, sideways_), least_living), start_.outer, 0};
}

Lengths InnerArc::after_turn(double turn, double& time) const {
  const double stretch = start_.inner / (slope_.tangent - turn * slope_.radial);
  time = time_for(stretch * turn / start_.outer);
  const double inner =
      stretch * slope_.tangent * std::sqrt(1 + turn * turn) * std::exp(-weight_decay_ * time);
  return {std::max(inner, least_living), start_.outer, 0};
}

}  // namespace rhoflow
