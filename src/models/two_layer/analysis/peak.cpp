#include "models/two_layer/analysis/peak.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

constexpr Index ascent_rounds = 32;

/// ∇Φ in a snapshot's residual.
class Landscape {
 public:
  explicit Landscape(Snapshot& snapshot) : snapshot_(snapshot), sample_(snapshot.problem().train) {
    if (sample_) weights_ = snapshot.motion().residual / sample_->size();
  }

  /// Of one direction, in multiplications.
  double cost() const {
    const Particles& particles = snapshot_.particles();
    return sample_
               ? product(sample_->size(), 2 * particles.dim() + 30)
               : product(particles.total() + 16,
                         2 * particles.dim() + (snapshot_.problem().flow.activation.is_relu() ? 100 : 5000));
  }

  Matrix gradients(const Matrix& directions) const {
    if (!sample_) {
      return snapshot_.workspace().meter.field().potential_gradient(snapshot_.particles(), directions);
    }
    // The field would compute the residual anew at each call.
    Matrix sums = Matrix::Zero(directions.rows(), directions.cols());
    const double leak = snapshot_.problem().flow.activation.leak;
    for_each_block({sample_->size(), 1024}, 0, [&](Index first, Index count) {
      const auto rows = sample_->inputs.middleRows(first, count);
      Matrix gated = dense::row_products(directions, rows);
      for (auto gates : gated.rowwise()) {
        for (Index i = 0; i < count; ++i) gates[i] = weights_[first + i] * (gates[i] > 0 ? 1.0 : leak);
      }
      dense::add_product(gated, rows, sums);
    });
    return sums;
  }

  Vector heights(const Matrix& directions) const {
    return gradients(directions).cwiseProduct(directions).rowwise().sum().cwiseAbs();
  }

 private:
  Snapshot& snapshot_;
  const std::optional<Sample>& sample_;
  Vector weights_;
};

void offer(Peak& peak, double value, const Vector& direction) {
  if (value <= peak.value) return;
  peak.value = value;
  peak.direction = direction;
}

std::vector<Index> highest(const Vector& values, Index count) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  count = std::min(count, values.size());
  std::ranges::partial_sort(order, order.begin() + count, std::greater(),
                            [&](Index k) { return std::pair(values[k], -k); });
  order.resize(count);
  return order;
}

// Gradient ascent of |Φ| on the sphere. Each row has its own step angle, which grows after a success and
// shrinks after a failure.
Matrix ascend(const Landscape& landscape, Matrix directions, double first_turn, Index rounds, Peak& peak) {
  Matrix slopes = landscape.gradients(directions), trials = directions;
  Vector turns = Vector::Constant(directions.rows(), first_turn);
  const auto potential = [&](Index k) { return slopes.row(k).dot(directions.row(k)); };
  for (Index round = 0; round < rounds; ++round) {
    for (Index k = 0; k < directions.rows(); ++k) {
      trials.row(k) = slopes.row(k) - potential(k) * directions.row(k);
      trials.row(k).normalize();
      trials.row(k) = directions.row(k) + std::copysign(turns[k], potential(k)) * trials.row(k);
      trials.row(k).normalize();
    }
    const Matrix trial_slopes = landscape.gradients(trials);
    for (Index k = 0; k < directions.rows(); ++k) {
      const bool gains = std::abs(trial_slopes.row(k).dot(trials.row(k))) > std::abs(potential(k));
      turns[k] = gains ? std::min(1.2 * turns[k], first_turn) : 0.35 * turns[k];
      if (!gains) continue;
      directions.row(k) = trials.row(k);
      slopes.row(k) = trial_slopes.row(k);
    }
  }
  for (Index k = 0; k < directions.rows(); ++k) offer(peak, std::abs(potential(k)), directions.row(k));
  return directions;
}

// The directions of the particles where |Φ| is highest.
Matrix best_particles(Snapshot& snapshot, Index count, Peak& peak) {
  const Particles& particles = snapshot.particles();
  const Vector heights = snapshot.motion().radial.cwiseAbs();
  std::vector<Index> best = highest(heights, count);
  std::erase_if(best, [&](Index j) { return heights[j] == 0; });
  // Each rank's best, as rows of a direction and its height.
  const Index dim = particles.dim();
  Matrix rivals(best.size(), dim + 1);
  for (Index k = 0; k < rivals.rows(); ++k) {
    rivals.row(k) << particles.inner().row(best[k]) / inner_norm(particles, best[k]), heights[best[k]];
  }
  rivals = join_rows(ranks_of(particles), rivals);
  best = highest(rivals.col(dim), count);
  Matrix directions = rivals(best, Eigen::seqN(0, dim));
  for (Index k = 0; k < directions.rows(); ++k) offer(peak, rivals(best[k], dim), directions.row(k));
  return directions;
}

// Climbs to a local maximum from each of `starts`, and if `is_thorough` from the solver's own starts too.
void climb_exactly(Snapshot& snapshot, const Matrix& starts, bool is_thorough, Peak& peak) {
  const Planes& planes = *snapshot.workspace().meter.planes();
  const Vector& residual = snapshot.motion().residual;
  Walker walker(planes);
  Vector padded = Vector::Zero(planes.width());
  for (const double sign : {1.0, -1.0}) {
    const Pulls pulls = planes.pulls(residual, sign);
    if (is_thorough) {
      const SphereMaximum maximum = maximise_on_sphere(planes, pulls);
      if (maximum.value > 0) offer(peak, maximum.value, maximum.direction.head(planes.dim()));
    }
    for (const auto start : starts.rowwise()) {
      padded.head(planes.dim()) = start;
      walker.start(padded, pulls);
      if (!walker.settle() || walker.slope().radial < 0) continue;
      const double value = climb(walker);
      offer(peak, value, walker.direction().head(planes.dim()));
    }
  }
}

// The population's Φ is twice differentiable, so a grid on the circle brackets its maxima, and ascent refines
// them.
void search_ring(const Landscape& landscape, double budget, Peak& peak) {
  const auto count = static_cast<Index>(std::clamp(budget / landscape.cost() / 2, 360.0, 36'000.0));
  const double spacing = 2 * std::numbers::pi / static_cast<double>(count);
  Matrix ring(count, 2);
  for (Index k = 0; k < count; ++k) {
    ring.row(k) << std::cos(spacing * static_cast<double>(k)), std::sin(spacing * static_cast<double>(k));
  }
  const Vector heights = landscape.heights(ring);
  Vector maxima = heights;
  for (Index k = 0; k < count; ++k) {
    if (heights[k] < std::max(heights[(k + 1) % count], heights[(k + count - 1) % count])) maxima[k] = 0;
  }
  ascend(landscape, ring(highest(maxima, 8), Eigen::indexing::all), spacing / 2, ascent_rounds, peak);
}

void search_sphere(Snapshot& snapshot, const Landscape& landscape, double budget, Peak& peak) {
  const Index dim = snapshot.particles().dim();
  const double evaluations = budget / landscape.cost();
  // Each ascent costs its rounds, plus the `screened` random directions of which its start was the best.
  constexpr Index screened = 8;
  const auto pairs = static_cast<Index>(std::clamp(evaluations / (16 * ascent_rounds), 2.0, 128.0));
  const auto rounds =
      static_cast<Index>(std::min(evaluations / product(2, pairs) - screened,
                                  snapshot.problem().is_population() ? 4.0 * ascent_rounds : ascent_rounds));
  const Matrix known = best_particles(snapshot, pairs, peak);
  if (rounds < 1) return;

  Matrix random(screened * pairs, dim);
  for (Index k = 0; k < random.rows(); ++k)
    random.row(k) = Random(1, Purpose::directions, k).unit_vector(dim);
  Matrix starts(known.rows() + pairs, dim);
  starts.topRows(known.rows()) = known;
  starts.bottomRows(pairs) = random(highest(landscape.heights(random), pairs), Eigen::indexing::all);
  const Matrix reached = ascend(landscape, starts, 0.5, rounds, peak);

  // Gradient ascent stalls at a sample's kinks. A Walker follows them exactly, at the cost of an arc for each
  // plane.
  const Planes* planes = snapshot.workspace().meter.planes();
  if (planes == nullptr) return;
  const auto climbs = static_cast<Index>(budget / product(planes->count() + 100, planes->count() + 100, dim));
  constexpr Index thorough_climbs = 128;
  if (climbs == 0) return;
  climb_exactly(snapshot, reached(highest(landscape.heights(reached), climbs), Eigen::indexing::all),
                climbs >= thorough_climbs, peak);
}

}  // namespace

double cost_of_kernels(const Problem& problem) {
  const Index points = problem.points.rows();
  // Eigenvalues take several times as long for each multiplication as matrix products do.
  return product(problem.start.total(), points, 3 * points / 2 + problem.dim() + 30) +
         product(points, points, points + 300, 10);
}

Peak find_peak(Snapshot& snapshot, double budget) {
  const Problem& problem = snapshot.problem();
  if (!problem.flow.activation.is_homogeneous()) return {.value = std::nan(""), .direction = {}};
  const Landscape landscape(snapshot);
  Peak peak{.value = 0, .direction = Vector::Unit(problem.dim(), 0), .is_exact = problem.dim() <= 2};
  if (problem.dim() == 1) {
    ascend(landscape, Eigen::Vector2d(1, -1), 0, 0, peak);
  } else if (problem.dim() > 2) {
    search_sphere(snapshot, landscape, budget, peak);
  } else if (!problem.is_population()) {
    climb_exactly(snapshot, {}, true, peak);
  } else {
    best_particles(snapshot, 1, peak);
    search_ring(landscape, budget, peak);
  }
  return peak;
}

}  // namespace rhoflow
