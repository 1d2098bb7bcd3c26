#include "models/two_layer/field/circle.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>
#include <numbers>

#include "models/two_layer/measure/size.hpp"

namespace rhoflow {
namespace {

using std::numbers::pi;
// What an arc tangent, a square root and the divisions cost, in vectorised multiplications.
constexpr Index ridge_cost = 200;

// Σ w û, then Σ w a û.
using Moments = Eigen::Array4d;

// Kahan's compensated sum: the rounding error of a plain one would grow with the number of particles.
struct RunningSum {
  Moments total = Moments::Zero(), lost = Moments::Zero();

  void add(const Moments& term) {
    const Moments corrected = term - lost, next = total + corrected;
    lost = (next - total) - corrected;
    total = next;
  }
};

}  // namespace

void CircleField::append(ParticleView particles, double factor) {
  const Index offset = std::ssize(ridges_);
  ridges_.resize(offset + particles.count);
  order_.resize(ridges_.size());
  for_each_block(
      {particles.count, 1024}, product(particles.count, ridge_cost), [&](Index first, Index count) {
        for (Index j = first; j < first + count; ++j) {
          const double length = inner_norm(particles, j), x = particles.inner()(j, 0),
                       y = particles.inner()(j, 1);
          const double sign = std::copysign(1.0, x);
          Ridge& ridge = ridges_[offset + j];
          ridge = length == 0 ? Ridge{}
                              : Ridge{sign * x / length, sign * y / length, std::atan(y / x), sign,
                                      factor * particles.mass()[j] * particles.outer()[j] * length};
          const double place = std::isnan(ridge.angle) ? 0 : (ridge.angle + 2) * 0x1p60;
          order_[offset + j] = {static_cast<std::uint64_t>(place), offset + j};
        }
      });
}

double CircleField::pull(MatrixSpan out) {
  // Ties may fall either way, since their terms vanish.
  boost::sort::spreadsort::integer_sort(
      order_.begin(), order_.end(), [](const Place& place, unsigned bits) { return place.key >> bits; },
      [](const Place& a, const Place& b) { return a.key < b.key; });

  const auto moments = [](const Ridge& ridge) {
    const double x = ridge.weight * ridge.x, y = ridge.weight * ridge.y;
    return Moments(x, y, ridge.angle * x, ridge.angle * y);
  };
  RunningSum right, left;
  for (const Ridge& ridge : ridges_) (ridge.sign > 0 ? right : left).add(moments(ridge));

  // The moments of the ridges below the present angle, less those above it.
  RunningSum split{.total = -(right.total + left.total)};
  const Index first_wanted = std::ssize(ridges_) - out.rows();
  RunningSum mean_square;
  for (const Place& place : order_) {
    const Ridge& e = ridges_[place.ridge];
    const Moments &own_half = (e.sign > 0 ? right : left).total, &sums = split.total;
    const double sines = e.y * sums[0] - e.x * sums[1];
    const double x = (pi * own_half[0] + e.x * sines - (e.angle * sums[0] - sums[2])) / (2 * pi);
    const double y = (pi * own_half[1] + e.y * sines - (e.angle * sums[1] - sums[3])) / (2 * pi);
    if (place.ridge >= first_wanted) out.row(place.ridge - first_wanted) << e.sign * x, e.sign * y;
    mean_square.add(Moments::Constant(e.weight * (e.x * x + e.y * y)));
    split.add(2 * moments(e));
  }
  // Near a perfect fit the terms cancel to rounding, of either sign.
  return std::max(mean_square.total[0], 0.0);
}

double CircleField::gradients(ParticleView particles, MatrixSpan out) {
  ridges_.clear();
  append(teacher_, 1);
  append(particles, -1);
  return (pull(out) + noise_ * noise_) / 2;
}

Matrix CircleField::potential_gradient(ParticleView particles, const Matrix& directions) {
  Particles probes(directions.rows(), 2);
  probes.inner() = directions;
  ridges_.clear();
  append(teacher_, 1);
  append(particles, -1);
  append(probes, 0);
  Matrix gradient(directions.rows(), 2);
  pull({gradient.data(), gradient.rows(), 2});
  return gradient;
}

}  // namespace rhoflow
