#include "run/pace_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "config/method.hpp"
#include "model/policy.hpp"

namespace rhoflow {
namespace {

// Columns count as badly scaled if their norms differ by more than this factor.
constexpr double bad_scale_ratio = 100;
// A step usually takes five advections of the particles. A mean of this many shows that the iteration, and
// not accuracy, limits the step. A lower threshold would stop runs that standardising cannot speed up.
constexpr Index slow_advections = 9;
// The work per unit time is extrapolated by at most this factor in time, since steps usually grow.
constexpr double farthest_forecast = 1e4;

bool is_badly_scaled(const Matrix& inputs) {
  const Vector sizes = inputs.colwise().norm();
  return sizes.maxCoeff() > bad_scale_ratio * (sizes.array() > 0).select(sizes, HUGE_VAL).minCoeff();
}

// The check applies only if the user chose neither the method nor the tolerance.
bool has_default_solver(const Config& config) {
  return method_named(config.solver.method).is_automatic && !config.origins.contains("solver.tolerance");
}

}  // namespace

PaceCheck::PaceCheck(const Config& config, const Model& model, const SolverSettings& settings)
    : applies_(method_named(settings.method).lands_on_kinks && has_default_solver(config) &&
               !config.data.standardize && is_badly_scaled(model.data().train.value().inputs)),
      until_(config.solver.until),
      velocity_cost_(model.traits().velocity_cost) {}

std::optional<std::string> PaceCheck::objection(const Statistics& statistics) {
  const Statistics last = std::exchange(last_, statistics);
  if (!applies_ || statistics.work * velocity_cost_ < budget::telling ||
      until_ > farthest_forecast * statistics.time ||
      statistics.evaluations - last.evaluations < slow_advections * (statistics.steps - last.steps)) {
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
