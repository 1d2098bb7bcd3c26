// The limit of a deep model from runs of its family.
#include "models/deep/limit/family.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/limit/existence.hpp"
#include "commands/limit/sampler.hpp"
#include "config/option.hpp"
#include "cuda/runtime.hpp"
#include "cuda/scope.hpp"
#include "model/own_code.hpp"
#include "models/deep/model.hpp"
#include "models/deep/setup.hpp"
#include "models/deep/system.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {

NetworkFamily::NetworkFamily(const Config& config, Data data) : config_(config), data_(std::move(data)) {
  const double degree = degree_of(make_flow(config).activation);
  if (degree > 1 + degree_margin && config.solver.until > 0) {
    refuse(config, "flow.activation",
           fmt::format("the run has no infinite-width limit: flow.activation grows as |z|^{:.3g}, so the "
                       "largest of Gaussian neurons run away ever sooner as the width grows",
                       degree));
  }
}

// With few rows, f at the usual number of fresh points would cost more than the training.
Curves NetworkFamily::curves() const {
  constexpr Index fewest_fresh_points = 64;
  return curves_of_limit(
      config_, data_,
      std::clamp(data_.train.value().size() / 4, fewest_fresh_points, Curves::Contents().fresh_points));
}

Family::Scaling NetworkFamily::scaling(double accuracy) const {
  // A run's usual tolerance is far finer than the width's error, and across kinks it is expensive.
  const double tolerance =
      config_.until_stationary() ? config_.solver.tolerance : std::min(accuracy / 10, 1e-3);
  // For the gradient flow the bias is of second order in the quadrature's error, as it is for two layers.
  const double fall_of_mean = may_branch(config_) ? std::numbers::sqrt2 : 2;
  return {.least_width = least_width(),
          .first_tolerance = tolerance,
          .rate_of_scatter = config_.flow.temperature > 0 ? 0.5 : rate_of_scatter(),
          .cost_of_doubling = cost_of_doubling(),
          .fall_of_bias = series_width() > 0 ? 2.5 : fall_of_mean,
          .has_kinks = make_flow(config_).activation.has_kink(),
          .series_width = series_width(),
          .is_solved_as_run = true};
}

bool NetworkFamily::fit(const LimitLevel& level, Index runs, const Communicator& ranks) const {
  // The members' starts and the stages of a step; and on the host, two members' kernel frames.
  constexpr double states = 24;
  const double each = product(weights(level), runs, sizeof(double));
  const double frames = product(2, curves().kernel_frames().size());
  if ((states + frames) * each * product(ranks.neighbours()) > memory_bytes()) return false;
  if (!cuda::asks_for_gpu(config_)) return true;
  if (states * each > cuda::available_bytes()) return false;
  const std::vector<Start> largest = starts({level.width, level.tolerance, 0, Role::time_check}, 0);
  return product(runs, device_bytes(largest.back().network->shape(), data_of_members())) <=
         cuda::available_bytes();
}

std::vector<Family::Member> NetworkFamily::members(const Study& study, const Draw& draw) const {
  std::vector<Member> members;
  if (draw.role == Role::probe_check) return members;
  const Index seed = study.seed_of(draw.width, draw.index);
  for (Start& start : starts(draw, seed)) {
    if (has_own_start(config_)) {
      const Shape& shape = start.network->shape();
      const Shape::Places places = shape.particle_places();
      const bool is_half = draw.role == Role::first_half || draw.role == Role::second_half;
      shape.place_particles(quadrature_of_law(starting_law(config_), places.rows() * (is_half ? 2 : 1),
                                              places.cols(), seed, draw.role),
                            start.weights);
    }
    if (draw.role == Role::time_check) shake({start.weights.data(), start.weights.size()});
    members.push_back(
        {as_model(config_, data_of_members(), std::move(start.network), std::move(start.weights), seed),
         start.share});
  }
  return members;
}

bool NetworkFamily::has_limit(const std::string& dataset) const {
  if (dataset == "/diagnostics/objective" || dataset == "/diagnostics/speed")
    return config_.flow.weight_decay == 0;
  // A sum over all the paths grows with the width.
  return dataset != "/representation/path_norm";
}

// The penalty of weight decay can grow with the width, so J is kept only where it is L.
Curves curves_of_limit(const Config& config, const Data& data, Index fresh_points) {
  return {config,
          data,
          scales_of(data.train.value()),
          {.has_objective = config.flow.weight_decay == 0, .fresh_points = fresh_points}};
}

}  // namespace rhoflow::deep
