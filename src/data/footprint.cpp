#include "data/footprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

double solvers_of(const Config& config) {
  const bool has_companion = config.solver.check && !config.has_fixed_step() && !config.limit.is_sought;
  return 1 + (has_companion ? 1 : 0) + (config.until_stationary() ? 1 : 0);
}

void require_room(const Config& config, Index rows, Index dim, Index particles, const Communicator& ranks) {
  // The arrays of each size that a solver and a frame's analysis hold at one time.
  constexpr int row_copies = 5, row_vectors = 100, kernel_copies = 12;
  // With few training rows, a solver also keeps a byte for each of them and each particle.
  const double trained = config.data.file.empty() ? config.data.samples : product(rows);
  const double per_particle = product(states_of_solver, dim + 1) + (trained <= 1024 ? trained / 8 : 0);
  const Index points = rows > 0 ? std::min(rows, config.output.kernel_points) : config.output.kernel_points;
  struct Part {
    double numbers;
    std::string_view key;
  };
  const std::array parts{
      Part{product(particles, per_particle, solvers_of(config)) / product(ranks.size()), "particles.count"},
      Part{product(rows, dim * row_copies + row_vectors),
           config.data.file.empty() ? "data.samples" : "data.rows"},
      Part{product(points, points * kernel_copies + 2 * dim), "output.kernel_points"}};
  double numbers = 0;
  for (const Part& part : parts) numbers += part.numbers;
  require_memory(product(numbers, sizeof(double)),
                 fmt::format("a run of {} particles and {} rows in dimension {}", particles, rows, dim),
                 fmt::format("lower {}", std::ranges::max(parts, {}, &Part::numbers).key),
                 ranks.neighbours());
}

}  // namespace rhoflow
