#include "checks/flow_laws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loss/loss.hpp"

namespace rhoflow {
namespace {

// The slack for a solver, which controls only an estimate of its error, averaged over the weights.
constexpr double error_margin = 10;
// Rounding, or placing a particle exactly on a kink, can move the weights by this share of their length.
constexpr double instant_move = 1e-11;

}  // namespace

double gross_imbalance(double tolerance) {
  return std::max(0.03, 3 * error_margin * tolerance);
}

double allowed_imbalance(double tolerance, double steps) {
  constexpr double rounding = 1e-12;
  return rounding + std::fmin(tolerance * (error_margin + steps), gross_imbalance(tolerance));
}

FallCheck::FallCheck(Loss loss, const Scales& scales, double tolerance, Length length)
    : has_tail_(loss_function(loss).has_exponential_tail),
      target_(scales.target),
      allowed_(error_margin * tolerance),
      length_(std::move(length)) {}

void FallCheck::add(double time, const Vector& weights, double objective, double gross, Finding& descent,
                    std::optional<double> sensitivity) {
  if (earlier_ && time > earlier_->time) {
    const double distance =
        std::max(length_(weights - earlier_->weights) - instant_move * length_(weights), 0.0);
    const double least_fall = distance * distance / (time - earlier_->time);
    const double rounding = 1e-14 * gross * (has_tail_ ? objective : gross);
    const double shortfall = objective - earlier_->objective + least_fall - rounding;
    // An error e in f, relative to the larger of y and r, moves J by up to e |r| + e². A loss with an
    // exponential tail moves by up to e L, however small L is.
    const double residual = std::sqrt(2 * std::abs(earlier_->objective)),
                 function = std::max(target_, residual);
    const double unit = sensitivity.value_or(has_tail_ ? earlier_->objective + least_square
                                                       : function * (residual + allowed_ * function));
    descent.offer(std::max(shortfall, 0.0) / unit, allowed_,
                  fmt::format("the amount by which J fell less than distance²/time, up to t = {:g},", time));
  }
  earlier_ = {time, objective, weights};
}

}  // namespace rhoflow
