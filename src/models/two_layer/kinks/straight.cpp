#include "models/two_layer/kinks/straight.hpp"

#include <algorithm>

#include "models/two_layer/measure/shard.hpp"
#include "panels/sampled_kernels.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

bool StraightAdvector::suits(Index dim, Index planes) {
  return dim >= 2 && dim <= simd::most_straight_dimension && planes > 0 &&
         planes <= simd::most_straight_planes;
}

StraightAdvector::StraightAdvector(const Planes& planes)
    : planes_(planes),
      normals_(MatrixView(planes.normals().rows, planes.count(), planes.width()).leftCols(planes.dim())),
      needs_both_sides_(planes.leak() != 0 ||
                        std::ranges::any_of(planes.rows(), [](const auto& row) { return row.length < 0; })) {}

// `task(first, block, sums)` must add the heights of a block, which fits the cache.
template <class Task>
Vector StraightAdvector::function(ParticleView particles, Sides& sides, const Task& task) const {
  constexpr Index cached = simd::most_placed, cost_of_particle = 1500;
  const Index padded = planes_.normals().count, stride = 2 * simd::side_bytes(padded);
  sides.resize(particles.count * stride);
  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    const simd::HeightSums sums{planes_.normals(), planes_.count(), on_plane, sum.data(),
                                needs_both_sides_ ? sum.data() + padded : nullptr};
    for (Index j = first; j < first + count; j += cached) {
      task(j,
           simd::Placed{particles.weights + j * particles.dim, particles.outer().data() + j,
                        particles.masses + j, sides.data() + j * stride, std::min(cached, first + count - j)},
           sums);
    }
  };
  Vector sums =
      sum_over_blocks(Blocks::at_most(1024, particles.count, particles.count < 4096 ? cached / 2 : cached),
                      (needs_both_sides_ ? 2 : 1) * padded,
                      product(particles.count, 2 * normals_.size() + cost_of_particle), add_block);
  ranks_of(particles).add_up(sums);

  Vector values = Vector::Zero(std::ssize(planes_.rows()));
  for (Index i = 0; i < values.size(); ++i) {
    const auto [plane, length] = planes_.rows()[i];
    if (plane < 0) continue;
    const double above = sums[plane], below = needs_both_sides_ ? sums[padded + plane] : 0;
    values[i] = length * (length > 0 ? above + planes_.leak() * below : below + planes_.leak() * above);
  }
  return values;
}

Vector StraightAdvector::measure(ParticleView particles, Sides& sides) const {
  return function(particles, sides, [](Index, const simd::Placed& block, const simd::HeightSums& sums) {
    simd::add_heights(sums, block);
  });
}

Vector StraightAdvector::move(const From& from, const Pulls& pulls, double time, double fade, const To& to,
                              const Walk& walk) {
  const Index dim = planes_.dim(), total = from.particles.count;
  const Index stride = 2 * simd::side_bytes(planes_.count());
  const Vector jumps = pulls.above - pulls.below;
  Vector under_all = pulls.everywhere.size() > 0 ? Vector(pulls.everywhere.head(dim)) : Vector::Zero(dim);
  if (needs_both_sides_) under_all += normals_.transpose().lazyProduct(pulls.below.head(planes_.count()));
  const simd::StraightStep step{planes_.normals(), jumps.data(), under_all.data(), pulls.noise, time, fade};
  const auto arrays_of = [&]<class Number>(Number* weights, Number* excess, Index first) {
    return simd::ParticleArrays<Number>{weights + first * dim, weights + total * dim + first, excess + first};
  };
  is_moved_.resize(total);

  const auto move_block = [&](Index first, const simd::Placed& block, const simd::HeightSums& sums) {
    const std::uint8_t* sides = from.sides.data() + first * stride;
    std::uint8_t* const is_moved = &is_moved_[first];
    const auto ends = arrays_of(to.weights.data(), to.excess.data(), first);
    simd::sum_gated_rows({sides, stride, block.count}, {normals_.data(), jumps.data(), normals_.rows(), dim},
                         false, ends.inner);
    simd::move_straight(step, arrays_of(from.particles.weights, from.excess.data(), first), sides,
                        block.count, ends, is_moved);
    simd::add_heights(sums, block, sides, is_moved, [&](const Index* listed, Index count) {
      for (Index k = 0, run = 1; k < count; k += run) {
        for (run = 1; k + run < count && listed[k + run] == listed[k] + run;) ++run;
        walk(first + listed[k], run);
      }
    });
  };
  ParticleView moved = from.particles;
  moved.weights = to.weights.data();
  return function(moved, to.sides, move_block);
}

Index StraightAdvector::moved() const {
  return std::ranges::count(is_moved_, 1);
}

}  // namespace rhoflow
