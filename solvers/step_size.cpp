#include "solvers/step_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rhoflow {
namespace {

// A transient is over long before this many steps have each been under this share of the run's time scale.
constexpr Index longest_crawl = 1'000'000;
constexpr double crawling_share = 1e-8;
// Steps that the clock cannot resolve use up that patience sooner, since each puts the clock out.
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
  if (crawled_ >= longest_crawl) {
    throw SolverFailure(fmt::format(
        "at t = {:.6g} the step is stuck near {:.3g}, so the flow is too stiff or too rough for this method; "
        "use solver.method = \"auto\", loosen solver.tolerance, lower particles.scale or standardize the "
        "data",
        time, wanted_));
  }
  const double remaining = limit - time;
  // Equal steps to the frame, rather than full ones and a sliver.
  const double steps = std::ceil(remaining / wanted_ - 0.05);
  if (steps <= 1) return {remaining, limit};
  const double size = steps < 8 ? remaining / steps : wanted_;
  return {size, std::max(time + size, std::nextafter(time, limit))};
}

void StepSize::adjust(const Step& tried, double factor) {
  const bool crawls = wanted_ < crawling_share * std::max(tried.end, time_scale_);
  crawled_ = crawls ? crawled_ + (wanted_ < least_share_of_clock * tried.end ? weight_of_unresolved : 1) : 0;
  // A step that a frame cut short is no reason to take short ones after it.
  wanted_ = factor >= 1 ? std::max(wanted_, tried.size * factor) : tried.size * factor;
}

}  // namespace rhoflow
