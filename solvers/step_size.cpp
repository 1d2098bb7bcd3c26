#include "solvers/step_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rhoflow {
namespace {

// A step is stalled if it is under `stalled_share` of max(t, 1/ω), and the solver fails after
// `most_stalled_attempts` such attempts in a row. Fewer would fail in a fast transient that passes; more
// would delay the failure of a run that cannot finish.
constexpr Index most_stalled_attempts = 1'000'000;
constexpr double stalled_share = 1e-8;
// A step under this fraction of t is not resolved by t and adds an error to it, so it counts as this many.
constexpr double least_share_of_clock = 1e-15;
constexpr Index weight_of_unresolved = 20;

}  // namespace

double StepControl::factor(double error) const {
  return std::clamp(safety / (order == 3 ? std::cbrt(error) : std::pow(error, 1.0 / order)), least, most);
}

StepSize::StepSize(const TimeScales& scales, const Statistics& from, double looseness)
    : wanted_(0.01 * std::cbrt(std::max(looseness, 0.1)) / scales.fastest_rate),
      least_(1e-13 * wanted_),
      time_scale_(1 / scales.rate) {
  adjust({from.step, from.time}, 1);
}

Step StepSize::next(double time, double limit) const {
  if (!(wanted_ >= least_)) {
    throw SolverFailure(fmt::format(
        "at t = {:.6g} the step fell to {:.3g}, below the minimum of {:.3g}; loosen solver.tolerance, or "
        "lower particles.scale or standardize the data if the weights are overflowing",
        time, wanted_, least_));
  }
  if (stalled_attempts_ >= most_stalled_attempts) {
    throw SolverFailure(fmt::format(
        "at t = {:.6g} the step is stuck near {:.3g}, so the flow is too stiff or too rough for this method; "
        "use solver.method = \"auto\", loosen solver.tolerance, lower particles.scale or standardize the "
        "data",
        time, wanted_));
  }
  const double remaining = limit - time;
  // Within eight steps of the limit, take equal steps rather than leave a tiny last one. A step may be
  // stretched by 5% to save another.
  const double steps = std::ceil(remaining / wanted_ - 0.05);
  if (steps <= 1) return {remaining, limit};
  const double size = steps < 8 ? remaining / steps : wanted_;
  return {size, std::max(time + size, std::nextafter(time, limit))};
}

void StepSize::adjust(const Step& tried, double factor) {
  const bool is_stalled = wanted_ < stalled_share * std::max(tried.end, time_scale_);
  stalled_attempts_ =
      is_stalled ? stalled_attempts_ + (wanted_ < least_share_of_clock * tried.end ? weight_of_unresolved : 1)
                 : 0;
  // A step that was shortened to end on a frame must not reduce the preferred step.
  wanted_ = factor >= 1 ? std::max(wanted_, tried.size * factor) : tried.size * factor;
}

}  // namespace rhoflow
