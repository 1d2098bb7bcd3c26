// E's bounds on generalisation, for one run.
#include "rhoflow/bounds.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/conflicts.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/analysis/rademacher.hpp"
#include "models/two_layer/analysis/representation.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/model.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "run/any_time.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

constexpr Index most_draws = 100'000;

void check_options(const BoundsOptions& options) {
  if (options.draws < 2 || options.draws > most_draws) {
    throw InputError(
        fmt::format("{} must be from 2 to {}, not {}", parameter("draws"), most_draws, options.draws));
  }
  if (options.seed < 0)
    throw InputError(fmt::format("{} must be at least 0, not {}", parameter("seed"), options.seed));
  if (!(options.delta > 0 && options.delta < 1))
    throw InputError(fmt::format("{} must lie between 0 and 1, not {}", parameter("delta"), options.delta));
  if (options.norm && !(*options.norm >= 0 && std::isfinite(*options.norm))) {
    throw InputError(
        fmt::format("{} must be finite and at least 0, not {}", parameter("norm"), *options.norm));
  }
}

// The Barron norm of the teacher in the flow's units, if it has the student's σ.
std::optional<double> teacher_norm(const Problem& problem) {
  const Encoding& encoding = problem.encoding;
  const bool is_shifted = encoding.target_shift != 0 || !encoding.shift.isZero(0);
  if (!problem.teacher || !problem.hermite_degrees.empty() ||
      problem.teacher_activation != problem.flow.activation || (is_shifted && !encoding.bias)) {
    return std::nullopt;
  }
  const Particles seen(teacher_inner(problem), problem.teacher->outer(), problem.teacher->mass());
  // One more neuron, on the bias input, takes the shift away.
  return (barron_norm(seen) + std::abs(encoding.target_shift)) / encoding.target_scale;
}

// The theorem has inputs and targets of size 1. These are its terms for x/max |x| and y/max |y|, scaled back.
PriorEstimate estimate_risk(const Problem& problem, const Bounds& bounds, const BoundsOptions& options) {
  const double input = problem.train->inputs.cwiseAbs().maxCoeff();
  const double target = problem.train->targets.cwiseAbs().maxCoeff();
  const auto rows = static_cast<double>(bounds.rows);
  const std::optional<double> of_teacher = teacher_norm(problem);
  const double norm = options.norm.value_or(of_teacher.value_or(bounds.barron.network_norm));
  // Its risk has no factor ½, so its objective is 2J.
  const double penalty = 2 * problem.flow.path_penalty;
  const double unit = input * target * std::sqrt(std::log(2 * static_cast<double>(bounds.dim)) / rows);
  const char* known_source = options.norm ? "given" : "teacher";
  return {.norm = norm,
          .norm_source = options.norm || of_teacher ? known_source : "network",
          .penalty = penalty > 0 ? penalty / unit : 0,
          .approximation = std::pow(norm * input, 2) / static_cast<double>(bounds.width),
          .estimation = penalty * norm,
          .confidence = target * target * std::sqrt((std::log(rows) - std::log(options.delta)) / rows),
          .risk = 2 * bounds.test_loss};
}

void measure_gap(const Problem& problem, const Particles& particles, Bounds& bounds) {
  bounds.train_loss = misfit_of(problem.flow, *problem.train, particles).mean();
  bounds.test_loss = bounds.gap_error = std::nan("");
  if (!problem.test) return;
  const Vector values = network(particles, problem.test->inputs, problem.flow.activation);
  Vector losses(values.size());
  for (Index i = 0; i < losses.size(); ++i)
    losses[i] = misfit_of(problem.flow.loss, problem.test->targets.segment(i, 1), values.segment(i, 1)).total;
  std::tie(bounds.test_loss, bounds.gap_error) = mean_and_error(losses);
}

std::vector<std::string> notes_on(const RunFile& file, const Problem& problem, const Bounds& bounds) {
  std::vector<std::string> notes;
  if (const auto doubt = read_accuracy(file).doubt_at(bounds.time)) notes.push_back(*doubt);
  if (!problem.test)
    notes.emplace_back("the gap needs test rows: run it with data.test_fraction or data.test_file");
  if (file.config().solver.sampling == "fresh")
    notes.emplace_back("the run trained on fresh batches, and not on these rows");
  if (!bounds.estimate) {
    notes.emplace_back("the estimate for the path penalty is left out, since it is for the squared loss");
    return notes;
  }
  if (problem.flow.path_penalty == 0)
    notes.emplace_back("the estimate is for the minimum under a path penalty, and flow.path_penalty is 0");
  if (problem.noise > 0) notes.emplace_back("the estimate is for exact labels, and data.noise is not 0");
  if (bounds.estimate->norm_source == "network") {
    notes.push_back(fmt::format(
        "the target's Barron norm is not known, so the network's stands in; {} gives it", parameter("norm")));
  }
  return notes;
}

}  // namespace

Bounds measure_bounds(const RunFile& file, const BoundsOptions& options) {
  check_options(options);
  refuse_conflicts(file.config(), Command::bounds);
  const Problem problem = file.problem();
  const auto [time, weights] = weights_at(file, *as_model(problem), options.time);
  const Particles particles = particles_of(problem.start.with(weights));
  const Rademacher found = measure_rademacher(problem, options.draws, options.seed);

  Bounds bounds;
  bounds.time = time;
  bounds.rows = problem.train->size();
  bounds.dim = problem.dim();
  bounds.width = particles.count();
  bounds.draws = found.draws;
  bounds.is_exact = problem.dim() <= 2;
  bounds.barron = found.barron;
  bounds.barron.network_norm = barron_norm(particles);
  bounds.euclidean = found.euclidean;
  bounds.euclidean.network_norm = particle_weights(particles).sum();
  measure_gap(problem, particles, bounds);
  if (loss_function(problem.flow.loss).is_quadratic)
    bounds.estimate = estimate_risk(problem, bounds, options);
  bounds.notes = notes_on(file, problem, bounds);
  return bounds;
}

std::string Bounds::describe() const {
  const auto cell = [](double value) { return std::isnan(value) ? "-" : fmt::format("{:.4g}", value); };
  std::string text =
      fmt::format("Rademacher complexity of the unit ball: n = {}, d = {}, {} sign patterns{}\n\n", rows, dim,
                  draws, is_exact ? "" : ", by a search from below");
  constexpr std::string_view row = "{:<11}{:<11}{:<11}{:<13}{:<11}{}\n";
  text += fmt::format(row, "ball", "measured", "std. error", "contraction", "bound", "network's norm");
  for (const auto& [name, ball] : {std::pair("Barron", barron), std::pair("Euclidean", euclidean)}) {
    text += fmt::format(row, name, cell(ball.value), fmt::format("{:.2g}", ball.error),
                        cell(ball.contraction), cell(ball.bound), cell(ball.network_norm));
  }
  const auto add = [&](std::string_view name, double value, const std::string& remark = "") {
    text += remark.empty() ? fmt::format("{:<16}{}\n", name, cell(value))
                           : fmt::format("{:<16}{:<12}{}\n", name, cell(value), remark);
  };
  text += fmt::format("\nThe network at t = {:g}, m = {}\n\n", time, width);
  add("training loss", train_loss);
  add("test loss", test_loss);
  add("gap", gap(), std::isnan(gap_error) ? "" : fmt::format("± {:.2g}", gap_error));
  add("its ball", barron.network_norm * barron.value, "its Barron norm times the measured complexity");
  if (!estimate) return text;
  text += fmt::format(
      "\nThe estimate for the path penalty, with λ = {} and the {} norm, {}\n\n", cell(estimate->penalty),
      estimate->norm_source + (estimate->norm_source == "given" ? "" : "'s"), cell(estimate->norm));
  add("approximation", estimate->approximation);
  add("estimation", estimate->estimation);
  add("confidence", estimate->confidence);
  add("sum", estimate->sum(), "bounds the risk, up to a constant");
  add("risk", estimate->risk, "twice the test loss");
  return text;
}

}  // namespace rhoflow
