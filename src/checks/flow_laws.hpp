#pragma once

#include <functional>
#include <optional>

#include "checks/finding.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/flow.hpp"

// What the laws of every model's gradient flow allow a solver with a given tolerance.
namespace rhoflow {

/// Squares of anything smaller have lost digits to underflow.
inline constexpr double least_square = 1e-280;

/// The largest relative departure from a balance law that is allowed, however many steps were taken.
double gross_imbalance(double tolerance);

/// The departure that is allowed after this many steps, each of which may add its tolerance.
double allowed_imbalance(double tolerance, double steps);

/// J falls by ∫ speed² dt, which by Cauchy–Schwarz is at least distance² / time.
class FallCheck {
 public:
  /// The length of a change of the weights, in the metric of the flow.
  using Length = std::function<double(const Vector&)>;

  FallCheck(Loss loss, const Scales& scales, double tolerance, Length length);

  /// Takes the frames in order, and offers each one's shortfall to `descent`. `gross` is the size of the
  /// terms that cancel in y − f, which sets the rounding of J. If J is not a loss, `sensitivity` is what a
  /// relative error of 1 in the weights would change it by.
  void add(double time, const Vector& weights, double objective, double gross, Finding& descent,
           std::optional<double> sensitivity = {});

 private:
  struct Frame {
    double time, objective;
    Vector weights;
  };

  bool has_tail_;
  double target_, allowed_;
  Length length_;
  std::optional<Frame> earlier_;
};

}  // namespace rhoflow
