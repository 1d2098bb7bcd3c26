// `verify` on a run of a caller's model.
#include <fmt/format.h>

#include <cmath>

#include "checks/accuracy_check.hpp"
#include "checks/flow_laws.hpp"
#include "checks/judge.hpp"
#include "checks/stored_check.hpp"
#include "data/source.hpp"
#include "loss/loss.hpp"
#include "models/own/setup.hpp"
#include "store/stored_weights.hpp"
#include "support/random.hpp"

namespace rhoflow::own {
namespace {

// Compares the velocity with central differences of J, along the velocity plus a random direction. This finds
// a wrong gradient, or a U that is not symmetric. Two step sizes measure the error of the differences.
void check_gradient(const Setup& setup, const Vector& weights, const std::string& when, Finding& finding) {
  const Vector velocity = setup.velocity(weights);
  const double speed = setup.length(velocity),
               size = std::max(setup.length(weights), setup.length(setup.start));
  Vector direction = Random(0, Purpose::directions).unit_vector(weights.size()) * std::sqrt(setup.count());
  if (speed > 0) direction += velocity / speed;
  const double step = 1e-6 * (size > 0 ? size : 1);
  const auto fall = [&](double length) {
    const double behind = setup.objective(weights - length * direction);
    return (behind - setup.objective(weights + length * direction)) / (2 * length);
  };
  const double fine = fall(step), coarse = fall(2 * step);
  const double gross = std::abs(setup.objective(weights)) + std::pow(setup.traits.scales.target, 2);
  const double allowed = 1e-5 * speed + 4 * std::abs(fine - coarse) + 1e-14 * gross / step;
  finding.offer(std::abs(fine - velocity.dot(direction) / static_cast<double>(setup.count())) / allowed, 1,
                "the gap between the velocity and -∇J" + when);
}

// E E[r K r] is the squared speed that the loss alone would give, on any rows.
void check_dissipation(const Setup& setup, const Vector& weights, const std::string& when, Finding& finding) {
  constexpr Index most_rows = 64;
  const Sample& all = setup.data().train.value();
  const Sample rows =
      subset(all, random_subset(all.size(), std::min(all.size(), most_rows), 0, Purpose::row_subset));
  const Pull pull = setup.calls().pull(setup.particles(weights), setup.mass, rows, setup.flow().loss);
  const Vector residual = misfit_of(setup.flow().loss, rows.targets, pull.function).residual / rows.size();
  const Matrix pairs =
      residual.asDiagonal() * setup.kernel(weights, rows.inputs, rows.inputs) * residual.asDiagonal();
  const double squared_speed = std::pow(setup.length(pull.gradient), 2);
  finding.offer(
      std::abs(pairs.sum() - squared_speed) / (squared_speed + 1e-4 * pairs.cwiseAbs().sum() + least_square),
      1e-9, "the gap between E E[r K r] and speed²" + when);
  if (rows.size() < all.size()) finding.note = fmt::format("on {} of the rows", rows.size());
}

std::string obstacle_to_dissipation(const Data& data) {
  if (!data.has_inputs()) return "a MeanField has no kernel K";
  return data.encoding.outputs() > 1 ? "K is only the mean of the outputs' own kernels" : "";
}

}  // namespace

Verification verify(const RunFile& file, const Setup& setup, const Model& model,
                    const std::vector<std::string>& required) {
  require_known(required, {"accuracy", "gradient", "descent", "dissipation", "stationary", "stored"});
  const Config config = file.config();
  const double tolerance = config.solver.tolerance;
  const std::string without_kernel = obstacle_to_dissipation(setup.data());
  FallCheck fall(setup.flow().loss, setup.traits.scales, tolerance,
                 [&](const Vector& change) { return setup.length(change); });
  StoredCheck stored(file, model.observe(config), setup.traits.scales);
  Finding gradient, descent, dissipation, stationary;
  Vector weights;
  double slope = 0;
  for (Index frame = 0; frame < file.frames(); ++frame) {
    const double time = file.times()[frame];
    const std::string when = fmt::format(" at t = {:g}", time);
    weights = read_weights(file, frame, setup.layout);
    stored.add(weights, frame);
    const double objective = setup.objective(weights);
    if (setup.data().has_inputs()) {
      fall.add(time, weights, objective, setup.traits.scales.target, descent);
    } else {
      const double gross = std::abs(objective) + 1, speed = setup.length(setup.velocity(weights));
      const double sensitivity = std::max(std::exchange(slope, speed), speed) * setup.length(weights);
      fall.add(time, weights, objective, std::sqrt(gross), descent, sensitivity + tolerance * gross);
    }
    if (!setup.traits.has_kinks) check_gradient(setup, weights, when, gradient);
    if (without_kernel.empty()) check_dissipation(setup, weights, when, dissipation);
  }
  stationary.offer(setup.length(setup.velocity(weights)),
                   config.solver.stationary_tolerance * setup.traits.scales.speed(), "the last speed");
  const bool is_at_rest = file.status() == Status::stationary || stationary.holds();

  Verification result;
  result.checks = {
      judge("accuracy", check_accuracy(file), "", required),
      judge("gradient", gradient, setup.traits.has_kinks ? "J has kinks" : "", required),
      judge("descent", descent, obstacle_to_exact_flow(file), required),
      judge("dissipation", dissipation, without_kernel, required),
      judge("stationary", stationary, is_at_rest ? "" : "the last frame is not stationary", required),
      judge("stored", stored.finding(), "", required)};
  result.time = file.times()[file.frames() - 1];
  result.peak.value = std::nan("");
  result.conclusion = fmt::format("The checks are on all {} frames.", file.frames());
  return result;
}

}  // namespace rhoflow::own
