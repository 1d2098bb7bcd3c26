#include "solvers/step_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "measure/size.hpp"
#include "solvers/solver.hpp"

namespace rhoflow {
namespace {

constexpr double least_share_of_clock = 1e-15;

double fastest_rate(const Problem& problem, ParticleView particles) {
  const Scales scales = problem.scales();
  const Flow& flow = problem.flow;
  const double plain = scales.target * scales.input + scales.input * scales.input * second_moment(particles) +
                       flow.weight_decay;
  return (flow.trains_both() ? std::max(flow.inner_rate, flow.outer_rate) : flow.pace()) * plain;
}

}  // namespace

StepSize::StepSize(const Problem& problem, ParticleView particles)
    : wanted_(0.01 / fastest_rate(problem, particles)), least_(1e-13 * wanted_) {}

Step StepSize::next(double time, double limit) const {
  const double least = std::max(least_, least_share_of_clock * time);
  if (!(wanted_ >= least)) {
    throw SolverFailure(fmt::format(
        "at t = {:.6g} the step fell to {:.3g}, below the minimum of {:.3g}; loosen solver.tolerance, or "
        "lower particles.scale or standardize the data if the weights are overflowing",
        time, wanted_, least));
  }
  const double remaining = limit - time;
  // Equal steps to the frame, rather than full ones and a sliver.
  const double steps = std::ceil(remaining / wanted_ - 0.05);
  if (steps <= 1) return {remaining, limit};
  const double size = steps < 8 ? remaining / steps : wanted_;
  return {size, time + size};
}

void StepSize::adjust(const Step& tried, double factor) {
  // A step that a frame cut short is no reason to take short ones after it.
  wanted_ = factor >= 1 ? std::max(wanted_, tried.size * factor) : tried.size * factor;
}

}  // namespace rhoflow
