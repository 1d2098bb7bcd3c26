#include "models/two_layer/kinks/walker_pool.hpp"

#include <algorithm>

#include "models/two_layer/kinks/straight.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

namespace {

constexpr Index high_dimension = 48;

// A matrix product is faster on full batches. With straight moves, few batches would be full.
bool sums_by_product(const Planes& planes) {
  return planes.dim() >= simd::widest && !StraightAdvector::suits(planes.dim(), planes.count());
}

}  // namespace

struct WalkerPool::Workspace {
  Workspace(const Planes& planes, Index batch)
      : walker(planes),
        directions(Matrix::Zero(batch, planes.width())),
        forces(directions),
        heights(batch, planes.normals().count),
        pulls(batch, planes.normals().count),
        lengths(batch) {}

  Walker walker;
  Matrix directions, forces, heights, pulls;
  Vector lengths;
};

// A batch's heights and pulls should stay in the L2 cache.
WalkerPool::WalkerPool(const Planes& planes)
    : planes_(planes), batch_(planes.dim() >= high_dimension ? 32 : (planes.count() <= 1024 ? 16 : 12)) {}

WalkerPool::~WalkerPool() = default;

double WalkerPool::cost() const {
  constexpr double scalar_work = 4000;
  return 3 * product(planes_.count(), planes_.dim() + 2) + scalar_work;
}

void WalkerPool::prepare() {
  workspaces_.resize(std::max<std::size_t>(workspaces_.size(), thread_count()));
}

void WalkerPool::visit_all(ParticleView particles, const FrozenResidual& residual, const Visitor& visitor) {
  prepare();
  for_each_block(Blocks::at_most(4096, particles.count, batch_), product(particles.count, cost()),
                 [&](Index first, Index count) { visit(particles, first, count, residual, visitor); });
}

void WalkerPool::visit(ParticleView particles, Index first, Index count, const FrozenResidual& residual,
                       const Visitor& visitor) {
  std::unique_ptr<Workspace>& own = workspaces_[thread_index()];
  if (!own) own = std::make_unique<Workspace>(planes_, batch_);
  Workspace& space = *own;
  const simd::Normals normals = planes_.normals();

  for (Index from = first; from < first + count; from += batch_) {
    const Index size = std::min(batch_, first + count - from);
    const auto pulls_of = [&](Index k) -> const Pulls& {
      return residual.pulls(particles.outer()[from + k]);
    };
    for (Index k = 0; k < size; ++k) {
      const double length = space.lengths[k] = inner_norm(particles, from + k);
      space.directions.row(k).head(particles.dim) =
          particles.inner().row(from + k) / (length > 0 ? length : 1);
    }
    simd::plane_heights(normals, space.directions.data(), size, space.heights.data());
    for (Index k = 0; k < size; ++k) {
      simd::choose_pulls(space.heights.row(k).data(), pulls_of(k).above.data(), pulls_of(k).below.data(),
                         normals.count, on_plane, space.pulls.row(k).data());
    }
    if (!sums_by_product(planes_)) {
      simd::sum_pulls(normals, space.pulls.data(), size, space.forces.data());
    } else {
      space.forces.setZero();
      dense::add_product(space.pulls.topRows(size), MatrixView(normals.rows, normals.count, normals.width),
                         space.forces.topRows(size));
    }
    for (Index k = 0; k < size; ++k) {
      const double* heights = space.heights.row(k).data();
      if (space.lengths[k] > 0) {
        space.walker.start(space.directions.row(k).data(), heights, space.forces.row(k).data(),
                           space.pulls.row(k).lpNorm<1>(), pulls_of(k));
      }
      visitor({from + k, space.lengths[k], heights, space.walker});
    }
  }
}

}  // namespace rhoflow
