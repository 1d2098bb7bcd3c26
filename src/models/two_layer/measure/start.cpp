#include "models/two_layer/measure/start.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "activation/of_run.hpp"
#include "config/conflicts.hpp"
#include "config/option.hpp"
#include "model/own_code.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"
#include "support/parallel.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

double sign_in_turn(Index j) {
  return j % 2 == 0 ? 1 : -1;
}

void draw_independently(Particles& start, Index seed, bool on_sphere, Index copies) {
  MatrixSpan inner = start.inner();
  const Index dim = inner.cols();
  for_each_block({inner.rows(), 1024}, product(inner.size(), 100), [&](Index first, Index length) {
    for (Index j = first; j < first + length; ++j) {
      check_cancelled();
      const Vector normal =
          Random(seed, Purpose::particles, (start.shard().first + j) / copies).normal_vector(dim);
      inner.row(j) = normal / (on_sphere ? normal.norm() : std::sqrt(dim));
    }
  });
}

// Both species get the same directions, so that f starts at exactly 0, as it does at infinite width.
void spread_evenly(Particles& start, const Config& config) {
  if (start.total() % 2 != 0) {
    refuse(
        config, "particles.count",
        fmt::format("particles.init = \"quadrature\" needs an even particles.count, not {}", start.total()));
  }
  const Index first = start.shard().first, first_row = first / 4 * 2;
  const Matrix directions = quadrature_directions(start.total() / 2, start.dim(), config.seed,
                                                  {first_row, (first + start.count() + 1) / 2 - first_row});
  for (Index j = 0; j < start.count(); ++j)
    start.inner().row(j) = directions.row((first + j) / 2 - first_row);
}

double outer_scale(const Config::Start& keys) {
  return keys.outer_scale.value_or(keys.scaling == "conventional" ? 1 / std::sqrt(keys.count) : 1);
}

double outer_weight(const Config& config, const Particles& start, Index own) {
  const Index j = start.shard().first + own;
  if (starts_balanced(config)) return sign_in_turn(j) * inner_norm(start, own);
  const Config::Start& keys = config.particles;
  if (keys.outer == "positive") return outer_scale(keys);
  if (keys.outer == "sign") return sign_in_turn(j) * outer_scale(keys);
  const double normal = Random(config.seed, Purpose::outer_weights, keys.paired ? j / 2 : j).normal();
  // Adding 0 turns −0 into 0.
  return (keys.paired ? sign_in_turn(j) : 1) * outer_scale(keys) * normal + 0.0;
}

// Each particle, or each pair, copies a neuron of the law. A balanced start keeps that neuron's θ.
void copy_neurons(Particles& start, const Config& config, const Particles& law) {
  const bool is_paired = config.particles.paired;
  std::vector<double> running(law.count());
  std::partial_sum(law.mass().begin(), law.mass().end(), running.begin());
  for (Index own = 0; own < start.count(); ++own) {
    check_cancelled();
    const Index j = start.shard().first + own;
    const double uniform = Random(config.seed, Purpose::particles, is_paired ? j / 2 : j).uniform();
    const Index k = std::ranges::lower_bound(running, running.back() * uniform) - running.begin();
    start.inner().row(own) = law.inner().row(k);
    start.outer()[own] = starts_balanced(config) ? (is_paired ? sign_in_turn(j) : 1) * law.outer()[k]
                                                 : outer_weight(config, start, own);
  }
}

Particles with_masses(const Config& config, Particles start) {
  if (config.particles.scaling == "conventional") start.mass().setOnes();
  start.mass() *= config.particles.output_scale;
  return start;
}

}  // namespace

void settle_outer_weights(Config& config) {
  Config::Start& keys = config.particles;
  if (starts_balanced(config) || has_own_start(config)) return;
  if (keys.outer.empty()) keys.outer = "gaussian";
  keys.outer_scale = outer_scale(keys);
}

Particles start_from(const Config& config, const Matrix& weights) {
  const double mass = config.particles.scaling == "conventional" ? 1 : 1 / product(weights.rows());
  return {weights.leftCols(weights.cols() - 1), weights.rightCols(1),
          Vector::Constant(weights.rows(), mass * config.particles.output_scale)};
}

Particles generate_start(const Config& config, Index dim, const Communicator& ranks) {
  if (has_own_start(config)) return start_from(config, own_start(config, config.particles.count, dim + 1));
  Particles start = blank_shard(ranks, config.particles.count, dim);
  if (config.particles.init == "quadrature") {
    spread_evenly(start, config);
  } else {
    draw_independently(start, config.seed, config.particles.init == "sphere",
                       config.particles.paired ? 2 : 1);
  }
  start.inner() *= config.particles.scale;
  for (Index j = 0; j < start.count(); ++j) {
    check_cancelled();
    start.outer()[j] = outer_weight(config, start, j);
  }
  return with_masses(config, std::move(start));
}

Particles draw_from_teacher(const Config& config, const Data& data, const Communicator& ranks) {
  const Particles law = law_from_teacher(config, data);
  Particles start = blank_shard(ranks, config.particles.count, law.dim());
  copy_neurons(start, config, law);
  return with_masses(config, std::move(start));
}

Particles law_from_teacher(const Config& config, const Data& data) {
  if (!data.teacher)
    refuse(config, "particles.init", "particles.init = \"teacher\" needs generated data with a teacher");
  Particles law = *data.teacher;
  const Vector& units = data.encoding.scale;
  law.inner().leftCols(units.size()) *= units.asDiagonal();
  const bool is_homogeneous = flow_activation(config).is_homogeneous();
  double total = 0;
  for (Index k = 0; k < law.count(); ++k) {
    law.mass()[k] *= std::abs(law.outer()[k]) * (is_homogeneous ? inner_norm(law, k) : 1);
    total += law.mass()[k];
  }
  if (total == 0) return {1, law.dim()};
  for (Index k = 0; k < law.count(); ++k) {
    if (is_homogeneous && law.mass()[k] > 0)
      law.inner().row(k) = std::sqrt(total) * (law.inner().row(k) / inner_norm(law, k));
    law.outer()[k] = std::copysign(is_homogeneous ? inner_norm(law, k) : total, law.outer()[k]);
  }
  law.mass() /= total;
  return law;
}

}  // namespace rhoflow
