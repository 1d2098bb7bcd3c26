#include "models/two_layer/kinks/device/straight.hpp"

#include "cuda/launch.hpp"
#include "models/two_layer/kinks/straight_kernels.hpp"
#include "models/two_layer/kinks/straight_move-inl.hpp"

namespace rhoflow::cuda {
namespace {

using simd::HWY_NAMESPACE::Point, simd::HWY_NAMESPACE::StraightMove;

template <Size kDim>
RHOFLOW_SHARED Point<kDim> row_of(const double* rows, Size row) {
  Point<kDim> point;
  RHOFLOW_UNROLLED for (Size k = 0; k < kDim; ++k) point.at[k] = rows[row * kDim + k];
  return point;
}

// A direction, and which side of a plane it is on: 1, −1, or 0 on the plane.
template <Size kDim>
struct Place {
  RHOFLOW_SHARED Place(const Point<kDim>& point, double share)
      : inner(point), gap(share * std::sqrt(point.dot(point))) {}

  RHOFLOW_SHARED int side(const Point<kDim>& normal) const {
    const double height = inner.dot(normal);
    return height > gap ? 1 : (height > -gap ? 0 : -1);
  }

  Point<kDim> inner;
  double gap;
};

// One particle, with its sliding force computed.
template <Size kDim>
struct Settled {
  RHOFLOW_SHARED Settled(const PlanePulls& pulls, const Cloud& cloud, Size j)
      : start(row_of<kDim>(cloud.inner, j), pulls.gap) {
    Point<kDim> force = row_of<kDim>(pulls.under_all, 0);
    for (Size plane = 0; plane < pulls.planes; ++plane) {
      const Point<kDim> normal = row_of<kDim>(pulls.normals, plane);
      const int side = start.side(normal);
      force.add(side > 0 ? pulls.jumps[plane] : 0, normal);
      if (side != 0) continue;
      RHOFLOW_UNROLLED for (Size c = 0; c < kDim - 1; ++c) planes[c] = c == contacts ? plane : planes[c];
      ++contacts;
    }
    move.inner = start.inner;
    move.outer = cloud.outer[j];
    move.start(force, static_cast<double>(contacts));
    for (Size c = 0; c < stages(); ++c)
      move.slide_on(c, row_of<kDim>(pulls.normals, planes[c]), pulls.jumps[planes[c]]);
    move.settle(stages(), pulls.noise);
  }

  // The number of calls of slide_on(). In few dimensions, unused calls cost little, and a fixed number lets
  // the compiler keep the move in registers.
  RHOFLOW_SHARED Size stages() const { return kDim <= 6 || contacts >= kDim ? kDim - 1 : contacts; }

  Place<kDim> start;
  StraightMove<kDim> move;
  Size contacts = 0, planes[kDim - 1] = {};
};

template <Size kDim>
struct Mover {
  PlanePulls pulls;
  Cloud cloud;
  Move step;
  std::uint8_t* is_moved;

  RHOFLOW_SHARED void operator()(Size j) const {
    Settled<kDim> particle(pulls, cloud, j);
    StraightMove<kDim>& move = particle.move;
    move.excess = step.excess[j];
    move.advance(particle.stages(), step.time, step.fade);
    // The first heights are computed again, which is cheaper here than to keep them.
    const Place<kDim> end(move.inner, pulls.gap);
    bool is_plain = move.is_plain;
    for (Size plane = 0; plane < pulls.planes; ++plane) {
      const Point<kDim> normal = row_of<kDim>(pulls.normals, plane);
      if (end.side(normal) != particle.start.side(normal)) is_plain = false;
    }
    RHOFLOW_UNROLLED for (Size k = 0; k < kDim; ++k) step.new_weights[j * kDim + k] = move.inner.at[k];
    step.new_weights[cloud.count * kDim + j] = move.outer;
    step.new_excess[j] = move.excess;
    is_moved[j] = is_plain ? 1 : 0;
  }
};

template <Size kDim>
struct Meter {
  PlanePulls pulls;
  Cloud cloud;
  double* rows;

  RHOFLOW_SHARED void operator()(Size j) const {
    const Settled<kDim> particle(pulls, cloud, j);
    const StraightMove<kDim>& move = particle.move;
    double* row = rows + j * MotionRow::width(kDim);
    Point<kDim> gradient = move.force(), unit = move.inner;
    gradient.scale(std::copysign(1.0, move.outer));
    unit.scale(1 / std::sqrt(unit.dot(unit)));
    RHOFLOW_UNROLLED for (Size k = 0; k < kDim; ++k) row[MotionRow::gradient + k] = gradient.at[k];
    const double radial = gradient.dot(unit);
    gradient.add(-radial, unit);
    row[MotionRow::radial] = radial;
    row[MotionRow::tangent] = particle.contacts == kDim - 1 ? 0 : std::sqrt(gradient.dot(gradient));
    row[MotionRow::contacts] = move.is_plain ? static_cast<double>(particle.contacts) : -1;
    RHOFLOW_UNROLLED for (Size c = 0; c < kDim - 1; ++c) {
      row[MotionRow::contact(kDim, c)] = static_cast<double>(particle.planes[c]);
      row[MotionRow::contact(kDim, c) + 1] = c < particle.contacts ? move.openness(c) : 0;
    }
  }
};

}  // namespace

void move_straight(const PlanePulls& pulls, const Cloud& cloud, const Move& move, std::uint8_t* is_moved) {
  in_dimension<2, simd::most_straight_dimension>(cloud.dim, [&](auto dim) {
    for_each(cloud.count, Mover<decltype(dim)::value>{pulls, cloud, move, is_moved});
  });
}

void measure_motion(const PlanePulls& pulls, const Cloud& cloud, double* rows) {
  in_dimension<2, simd::most_straight_dimension>(cloud.dim, [&](auto dim) {
    for_each(cloud.count, Meter<decltype(dim)::value>{pulls, cloud, rows});
  });
}

}  // namespace rhoflow::cuda
