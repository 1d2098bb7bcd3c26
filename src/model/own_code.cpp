#include "model/own_code.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/option.hpp"
#include "rhoflow/extend.hpp"
#include "support/parallel.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {

bool agree(const Vector& stored, const Vector& fresh) {
  constexpr double of_each = 1e-8, of_largest = 1e-12;
  if (stored.size() != fresh.size()) return false;
  if (stored.size() == 0) return true;
  const Eigen::ArrayXd sizes = stored.array().isFinite().select(stored.array().abs(), 0);
  const auto is_near = (stored - fresh).array().abs() <= of_each * sizes + of_largest * sizes.maxCoeff();
  return (is_near || !stored.array().isFinite()).all();
}

namespace {

StartingLaw given_law(const Config& config) {
  if (config.own.start) return config.own.start;
  if (config.own.model)
    return [model = config.own.model](const Matrix& uniforms) { return model->start(uniforms); };
  refuse(config, "particles.init",
         fmt::format(
             "particles.init = \"{}\" stands for a starting law in code, which no file holds; give it as "
             "start= in Python, or as Own::start in C++",
             config.particles.init));
}

}  // namespace

// A limit compares runs that must share their start, and its bars assume that the start is its quadrature.
StartingLaw starting_law(const Config& config) {
  if (!config.limit.is_sought) return given_law(config);
  return [law = given_law(config)](const Matrix& uniforms) {
    Matrix particles = law(uniforms);
    const Matrix again = law(uniforms);
    if (!agree(particles.reshaped(), again.reshaped())) {
      throw InputError(
          "it gave other particles for the same uniform numbers; a limit needs a function of those alone, "
          "with no random numbers of its own");
    }
    return particles;
  };
}

Matrix draw_from(const StartingLaw& law, const Matrix& uniforms) {
  Matrix particles = call_own("the starting law", [&] { return law(uniforms); });
  if (particles.rows() != uniforms.rows() || particles.cols() != uniforms.cols()) {
    throw ModelFailure(
        fmt::format("the starting law must give {} particles of {} numbers, and gave the shape {} × {}",
                    uniforms.rows(), uniforms.cols(), particles.rows(), particles.cols()));
  }
  if (!particles.allFinite()) throw ModelFailure("the starting law gave a number that is NaN or infinite");
  return particles;
}

// Row k has uniform numbers whose log-odds are spread up to a bound that grows with k. A law that is not
// finite out there is not refused, since a run may never ask for those numbers.
Vector fingerprint_of_law(const Config& config, Index size) {
  constexpr Index count = 256;
  constexpr double least_log_odds = 2, most_log_odds = 20;
  Matrix uniforms(count, size);
  for (Index k = 0; k < count; ++k) {
    const double bound = std::lerp(least_log_odds, most_log_odds, product(k) / count);
    Random random(0, Purpose::particles, k);
    for (double& uniform : uniforms.row(k)) uniform = 1 / (1 + std::exp(bound * (2 * random.uniform() - 1)));
  }
  const Matrix particles = call_own("the starting law", [&] { return given_law(config)(uniforms); });
  return particles.cwiseAbs().rowwise().sum();
}

Matrix own_start(const Config& config, Index count, Index size) {
  const StartingLaw law = starting_law(config);
  if (config.particles.init.ends_with("quadrature"))
    return draw_from(law, quadrature_points(count, size, config.seed));
  Matrix uniforms(count, size);
  parallel_for(count, product(uniforms.size(), 50), [&](Index j) {
    Random random(config.seed, Purpose::particles, j);
    for (double& uniform : uniforms.row(j)) uniform = random.uniform();
  });
  return draw_from(law, uniforms);
}

}  // namespace rhoflow
