#pragma once

namespace rhoflow {

/// The event X > −value, for X ~ N(0, 1).
struct Threshold {
  /// Takes any value, even an infinite one. It is moved slightly off 0, and clamped where its tail would
  /// underflow.
  explicit Threshold(double reach);

  double value, probability, density;
};

/// Two such events, of correlated variables.
struct Quadrant {
  /// The probability and the density of one variable's event, given that the other is at its threshold.
  struct Edge {
    double other_open, other_density;
  };

  double correlation, sine;  ///< ρ and √(1 − ρ²)
  double probability;        ///< Of both events.
  Edge first, second;
};

/// Exact up to rounding, at ρ = ±1 too. A correlation that rounding took past ±1 is clamped.
Quadrant quadrant(const Threshold& first, const Threshold& second, double correlation);

}  // namespace rhoflow
