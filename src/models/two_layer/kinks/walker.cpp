#include "models/two_layer/kinks/walker.hpp"

#include <algorithm>
#include <cmath>

namespace rhoflow {
namespace {

// After a move, every plane within this height counts as hit, so that rounding cannot separate simultaneous
// hits.
constexpr double touching = 1e-13;
// With close_gaps(), the gap closed per unit of turn: small, so that it hardly bends the path.
constexpr double slack_per_turn = 1e-3;

// The radius of the neighbour list. A larger one means more planes to test at each kink, and a smaller one
// more frequent passes over all the planes.
double best_reach(const Planes& planes) {
  return std::min(0.5, 1.6 / std::sqrt(static_cast<double>(planes.count()) * std::sqrt(planes.dim())));
}

}  // namespace

Walker::Walker(const Planes& planes)
    : planes_(planes),
      gates_(planes),
      direction_(planes.width()),
      heading_(planes.width()),
      longest_reach_(best_reach(planes)),
      heights_(planes.normals().count),
      chosen_pulls_(heights_.size()),
      start_force_(Vector::Zero(planes.width())),
      found_(heights_.size()),
      is_tracked_(heights_.size()) {}

void Walker::start(const double* direction, const double* heights, const double* force, double gross,
                   const Pulls& pulls) {
  std::copy_n(direction, direction_.size(), direction_.data());
  start_heights_ = heights;
  arcs_left_ = 1000 + 50 * planes_.count();
  reach_ = slack_ = 0;
  near_.clear();
  near_heights_.clear();
  gates_.reset(force, gross, pulls);
  const Index count = simd::planes_within(heights, planes_.count(), on_plane, found_.data());
  for (Index k = 0; k < count; ++k) gates_.start_on(found_[k]);
}

void Walker::start(const Vector& direction, const Pulls& pulls) {
  heading_ = direction;  // A spare copy, since `direction` may be direction_ itself.
  simd::plane_heights(planes_.normals(), heading_.data(), 1, heights_.data());
  simd::choose_pulls(heights_.data(), pulls.above.data(), pulls.below.data(), heights_.size(), on_plane,
                     chosen_pulls_.data());
  simd::sum_pulls(planes_.normals(), chosen_pulls_.data(), 1, start_force_.data());
  start(heading_.data(), heights_.data(), start_force_.data(), chosen_pulls_.lpNorm<1>(), pulls);
}

bool Walker::settle() {
  if (--arcs_left_ < 0 || !gates_.settle()) return false;
  split_force();
  return true;
}

void Walker::settle_in_place() {
  gates_.settle_attracting();  // Even unfinished, its gates lie in [0, 1] and bound the speed from above.
  split_force();
}

void Walker::split_force() {
  slope_.radial = gates_.force().dot(direction_);
  heading_ = gates_.force() - slope_.radial * direction_;
  slope_.tangent = heading_.norm();
  // On d − 1 planes the tangential force is pure rounding error, which a shrinking particle would amplify.
  const bool is_cornered = gates_.sliding_set().size() >= planes_.dim() - 1;
  if (is_cornered || slope_.tangent <= gates_.noise()) slope_.tangent = 0;
  if (std::abs(slope_.radial) <= gates_.noise()) slope_.radial = 0;
  if (slope_.tangent > 0) heading_ *= 1 / slope_.tangent;
}

void Walker::add_near(Index plane, double height) {
  near_.push_back(plane);
  near_heights_.push_back(height);
}

// Rebuilds the neighbour list. Planes already in it keep their tracked heights, whose signs must agree with
// the pulls in the force.
void Walker::look_around(double reach) {
  const double* heights = start_heights_;
  if (heights == nullptr) {
    simd::plane_heights(planes_.normals(), finish().data(), 1, heights_.data());
    heights = heights_.data();
  }
  std::size_t kept = 0;
  for (std::size_t k = 0; k < near_.size(); ++k) {
    if (std::abs(near_heights_[k]) > reach) continue;
    near_[kept] = near_[k];
    near_heights_[kept++] = near_heights_[k];
  }
  near_.resize(kept);
  near_heights_.resize(kept);

  const auto mark = [&](std::uint8_t value) {
    for (std::size_t k = 0; k < kept; ++k) is_tracked_[near_[k]] = value;
    for (const Contact& contact : gates_.sliding()) is_tracked_[contact.plane] = value;
    for (const Contact& contact : gates_.resting()) is_tracked_[contact.plane] = value;
  };
  mark(1);
  const Index count = simd::planes_within(heights, planes_.count(), reach, found_.data());
  for (Index k = 0; k < count; ++k) {
    if (is_tracked_[found_[k]] == 0) add_near(found_[k], heights[found_[k]]);
  }
  mark(0);
  reach_ = reach;
}

double Walker::first_hit() {
  near_rates_.resize(near_.size());
  simd::listed_dots(planes_.normals(), near_.data(), std::ssize(near_), heading_.data(), near_rates_.data());
  double quickest = 0;
#pragma omp simd reduction(max : quickest)
  for (std::size_t k = 0; k < near_.size(); ++k)
    quickest = std::max(quickest, -near_rates_[k] / near_heights_[k]);
  return 1 / quickest;
}

double Walker::turn(double wanted) {
  if (wanted == 0) return 0;
  double turn = std::min(wanted, near_.empty() ? HUGE_VAL : first_hit());
  if (turn > reach_) {
    // Allow half as much again for bends at kinks, and always more than `on_plane`.
    look_around(std::min(longest_reach_, 1.5 * wanted + 2 * on_plane));
    turn = std::min({wanted, first_hit(), reach_});
  }
  move(turn);
  return turn;
}

void Walker::move(double turn) {
  const double shrink = 1 / std::sqrt(1 + turn * turn);
  direction_ = shrink * (direction_ + turn * heading_);
  reach_ -= turn;
  slack_ += slack_per_turn * turn;
  start_heights_ = nullptr;

  for (std::size_t k = 0; k < near_.size();) {
    const double side = std::copysign(1.0, near_heights_[k]);
    near_heights_[k] = shrink * (near_heights_[k] + turn * near_rates_[k]);
    if (side * near_heights_[k] > touching) {
      ++k;
      continue;
    }
    gates_.arrive_on(near_[k], side);
    near_[k] = near_.back();
    near_heights_[k] = near_heights_.back();
    near_rates_[k] = near_rates_.back();
    near_.pop_back();
    near_heights_.pop_back();
    near_rates_.pop_back();
  }
  update_contacts(shrink * turn);
}

// New arrivals have rate 0, and stay.
void Walker::update_contacts(double turn) {
  std::erase_if(gates_.resting(), [&](const Contact& contact) {
    const double height = turn * contact.rate / slope_.tangent;
    if (std::abs(height) <= touching) return false;
    add_near(contact.plane, height);
    return true;
  });
}

const Vector& Walker::finish() {
  if (start_heights_ != nullptr) return direction_;
  projected_ = direction_;
  gates_.sliding_set().project(projected_.data());
  const double gap = (projected_ - direction_).norm();
  if (!is_gradual_ || gap <= slack_) {
    direction_ = projected_;
  } else {
    direction_ += slack_ / gap * (projected_ - direction_);
  }
  slack_ = std::max(slack_ - gap, 0.0);
  direction_ *= 1 / direction_.norm();
  return direction_;
}

double climb(Walker& walker) {
  while (walker.settle() && walker.slope().tangent > 0) {
    const Slope slope = walker.slope();
    const double to_maximum = slope.radial > 0 ? slope.tangent / slope.radial : HUGE_VAL;
    if (walker.turn(to_maximum) < to_maximum) continue;
    walker.finish();
    return std::hypot(slope.radial, slope.tangent);
  }
  walker.finish();
  return walker.slope().radial;
}

}  // namespace rhoflow
