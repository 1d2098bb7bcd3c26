#include "solvers/two_layer/error_norm.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/two_layer/field/device/device_field.hpp"
#include "models/two_layer/measure/error_terms.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

ErrorNorm::ErrorNorm(const Problem& problem)
    : scales_(problem.scales()),
      total_mass_(total_mass(problem.start)),
      start_moment_(second_moment(problem.start)),
      weighs_alike_(problem.orbits != nullptr) {}

double ErrorNorm::function_scale(double loss) const {
  return std::max(scales_.target, std::sqrt(2 * loss));
}

double ErrorNorm::typical_square(double second_moment) const {
  // A floor on the scale. Once weight decay has shrunk the network this far, its relative errors do not
  // affect f.
  const double negligible = std::max(1e-30 * start_moment_, 1e-280);
  return std::max(std::min(start_moment_, second_moment), negligible) / total_mass_;
}

double ErrorNorm::operator()(ParticleView particles, const Vector& error, double loss) const {
  const double typical = typical_square(second_moment(particles));
  const ParticleView errors{error.data(), particles.masses, particles.count, particles.dim};
  const auto add_block = [&](Index first, Index count, VectorSpan sums) {
    for (Index j = first; j < first + count; ++j) {
      const auto squares = [j](ParticleView of) {
        return Squares{of.inner().row(j).squaredNorm(), std::pow(of.outer()[j], 2)};
      };
      std::array<double, 2> terms{};
      add_error_terms(1, squares(particles), squares(errors), typical, terms.data());
      sums[0] += (weighs_alike_ ? total_mass_ / product(particles.count) : particles.mass()[j]) * terms[0];
      sums[1] += particles.mass()[j] * terms[1];
    }
  };
  return of_sums(
      sum_over_blocks(Blocks::at_most(64, particles.count, 2048), 2, product(error.size(), 10), add_block),
      particles, loss);
}

double ErrorNorm::operator()(const DeviceView& particles, const DeviceView& error, double loss) const {
  const DeviceMoments moments(particles);
  const auto sums =
      cuda::error_sums(particles.cloud, error.cloud, typical_square(moments.inner + moments.outer));
  return of_sums(VectorView(sums.data(), 2), particles.sizes, loss);
}

double ErrorNorm::of_sums(Vector sums, ParticleView particles, double loss) const {
  ranks_of(particles).add_up(sums);
  if (!sums.allFinite()) return HUGE_VAL;
  const double typical_input = scales_.input / std::sqrt(particles.dim);
  // If huge particles cancel in f, the bound on f would ask the weights for more digits than they have. So it
  // may tighten the relative tolerance by at most this factor.
  constexpr double most_amplification = 1e7;
  const double relative = std::sqrt(sums[0] / total_mass_);
  return std::clamp(sums[1] * typical_input / function_scale(loss), relative, most_amplification * relative);
}

}  // namespace rhoflow
