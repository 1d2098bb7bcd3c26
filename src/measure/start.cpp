#include "measure/start.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/option.hpp"
#include "measure/quadrature.hpp"
#include "measure/size.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

double sign_in_turn(Index j) {
  return j % 2 == 0 ? 1 : -1;
}

void draw_independently(MatrixSpan inner, Index seed, bool on_sphere) {
  const Index dim = inner.cols();
  for_each_block({inner.rows(), 1024}, product(inner.size(), 100), [&](Index first, Index length) {
    for (Index j = first; j < first + length; ++j) {
      const Vector normal = Random(seed, Purpose::particles, j).normal_vector(dim);
      inner.row(j) = normal / (on_sphere ? normal.norm() : std::sqrt(dim));
    }
  });
}

// Both species get the same directions, so that f starts at exactly 0, as it does at infinite width.
void spread_evenly(MatrixSpan inner, const Config& config) {
  if (inner.rows() % 2 != 0) {
    refuse(
        config, "particles.count",
        fmt::format("particles.init = \"quadrature\" needs an even particles.count, not {}", inner.rows()));
  }
  const Matrix directions = quadrature_directions(inner.rows() / 2, inner.cols(), config.seed);
  for (Index j = 0; j < inner.rows(); ++j) inner.row(j) = directions.row(j / 2);
}

}  // namespace

Particles generate_start(const Config& config, Index dim) {
  Particles start(config.particles.count, dim);
  if (config.particles.init == "quadrature") {
    spread_evenly(start.inner(), config);
  } else {
    draw_independently(start.inner(), config.seed, config.particles.init == "sphere");
  }
  start.inner() *= config.particles.scale;
  for (Index j = 0; j < start.count(); ++j) start.outer()[j] = sign_in_turn(j) * inner_norm(start, j);
  return start;
}

Particles generate_teacher(Index count, Index dim, Index seed) {
  Particles teacher(count, dim);
  teacher.mass().setOnes();
  for (Index j = 0; j < count; ++j) {
    teacher.inner().row(j) = Random(seed, Purpose::teacher, j).unit_vector(dim);
    teacher.outer()[j] = sign_in_turn(j);
  }
  return teacher;
}

}  // namespace rhoflow
