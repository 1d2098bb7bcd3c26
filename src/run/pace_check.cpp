#include "run/pace_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "config/method.hpp"
#include "model/policy.hpp"

namespace rhoflow {
namespace {

constexpr double lopsided_ratio = 100;
// A step usually takes five sweeps over the particles, and many more if the columns are lopsided.
constexpr Index laboured_sweeps = 9;
// Further ahead than this factor in time, the present pace says nothing.
constexpr double farthest_forecast = 1e4;

bool is_lopsided(const Matrix& inputs) {
  const Vector sizes = inputs.colwise().norm();
  return sizes.maxCoeff() > lopsided_ratio * (sizes.array() > 0).select(sizes, HUGE_VAL).minCoeff();
}

// Whoever has set one of these has thought about the cost.
bool leaves_cost_to_us(const Config& config) {
  return method_named(config.solver.method).is_automatic && !config.origins.contains("solver.tolerance");
}

}  // namespace

PaceCheck::PaceCheck(const Config& config, const Model& model, const SolverSettings& settings)
    : applies_(method_named(settings.method).lands_on_kinks && leaves_cost_to_us(config) &&
               !config.data.standardize && is_lopsided(model.data().train.value().inputs)),
      until_(config.solver.until),
      velocity_cost_(model.traits().velocity_cost) {}

std::optional<std::string> PaceCheck::objection(const Statistics& statistics) {
  const Statistics last = std::exchange(last_, statistics);
  if (!applies_ || statistics.work * velocity_cost_ < budget::telling ||
      until_ > farthest_forecast * statistics.time ||
      statistics.evaluations - last.evaluations < laboured_sweeps * (statistics.steps - last.steps)) {
    return std::nullopt;
  }
  const double left =
      (statistics.work - last.work) / (statistics.time - last.time) * (until_ - statistics.time);
  if (left * velocity_cost_ < budget::excessive) return std::nullopt;
  return fmt::format(
      "stopped at t = {:.3g} of {:g}, since at this pace the remainder would take {:.0f} times as long. The "
      "input columns differ too much in scale: set data.standardize = true, or resume the run to go on with "
      "them as they are",
      statistics.time, until_, left / statistics.work);
}

}  // namespace rhoflow
