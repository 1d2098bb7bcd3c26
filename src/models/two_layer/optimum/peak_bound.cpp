#include "models/two_layer/optimum/peak_bound.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <limits>

#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"
#include "support/stopwatch.hpp"

namespace rhoflow {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
// A plane that a cone crosses by less than this is not branched on. The bound still allows for it.
constexpr double grazing = 1e-12;
// A limit on the memory of all the queued cones, in numbers.
constexpr double most_numbers = 3e7;

using Potentials = std::array<SpherePotential, 2>;

// The unit vectors on given sides of some convex planes, its walls.
struct Cone {
  Index side = 0;  // Of the potentials.
  std::vector<std::pair<Index, double>> walls{};
  // The planes that still cross it. Row 2k of `tips` is the point of the cone nearest to the normal n of
  // open[k], so that its length `reaches` bounds n·u. Row 2k + 1 is the same for −n.
  std::vector<Index> open{};
  Matrix tips{};
  Vector reaches{};
  // The terms of the other planes are at most linear·u + constant.
  Vector linear{};
  double constant = 0;

  double bound = HUGE_VAL;
  Vector maximiser{};  // Where the relaxation is largest.
  Index loosest = -1;  // The open convex plane whose chord is furthest above it, if there is one.
};

// On −low ≤ z ≤ high, |z| ≤ slope z + rise.
struct Chord {
  Chord(double high, double low) : slope((high - low) / (high + low)), rise(2 * high * low / (high + low)) {}
  double slope, rise;
};

// Any multipliers of the walls and any tangents give a valid bound. So the least squares need not be exact,
// and only the rounding of their last sum counts.
class Brancher {
 public:
  explicit Brancher(const Potentials& potentials) : potentials_(potentials) {}

  double work() const { return problem_.work(); }

  Cone whole_sphere(Index side) {
    const SpherePotential& potential = potentials_[side];
    Cone cone{.side = side, .linear = potential.linear, .maximiser = potential.linear};
    for (Index p = 0; p < potential.bends.size(); ++p) {
      if (potential.bends[p] != 0) cone.open.push_back(p);
    }
    cone.tips.resize(2 * std::ssize(cone.open), potential.normals.cols());
    for (Index k = 0; k < cone.tips.rows(); ++k)
      cone.tips.row(k) = (k % 2 == 0 ? 1 : -1) * potential.normals.row(cone.open[k / 2]);
    cone.reaches = Vector::Constant(cone.tips.rows(), 1 + product(cone.tips.cols() + 4, epsilon));
    relax(cone);
    return cone;
  }

  // Splits a cone along its loosest plane. The second half contains the parent's maximiser.
  std::array<Cone, 2> halves(const Cone& cone) {
    const double side = potentials_[cone.side].normals.row(cone.loosest).dot(cone.maximiser) < 0 ? -1 : 1;
    return {half(cone, -side), half(cone, side)};
  }

 private:
  void pose(const Cone& cone, const Vector& offset) {
    problem_.reset(offset);
    for (const auto& [plane, side] : cone.walls) {
      scratch_ = side * potentials_[cone.side].normals.row(plane);
      problem_.add(scratch_, {});
    }
  }

  double least_length() {
    problem_.solve(20 + 4 * problem_.count());
    return problem_.norm_bound();
  }

  Cone half(const Cone& parent, double side) {
    const SpherePotential& potential = potentials_[parent.side];
    const Vector wall = side * potential.normals.row(parent.loosest);
    Cone cone = parent;
    cone.walls.emplace_back(parent.loosest, side);
    cone.linear += potential.bends[parent.loosest] * wall;
    cone.open.clear();
    pose(cone, wall);
    for (Index k = 0; k < std::ssize(parent.open); ++k) {
      const Index plane = parent.open[k], place = 2 * std::ssize(cone.open);
      if (plane == parent.loosest) continue;
      for (const Index end : {0, 1}) {
        cone.tips.row(place + end) = parent.tips.row(2 * k + end);
        cone.reaches[place + end] = parent.reaches[2 * k + end];
        if (cone.tips.row(place + end).dot(wall) >= 0) continue;
        scratch_ = (end == 0 ? 1 : -1) * potential.normals.row(plane);
        problem_.restart(scratch_);
        cone.reaches[place + end] = std::min(cone.reaches[place + end], least_length());
        cone.tips.row(place + end) = problem_.sum();
      }
      const double high = cone.reaches[place], low = cone.reaches[place + 1], bend = potential.bends[plane];
      if (std::min(high, low) > grazing) {
        cone.open.push_back(plane);
        continue;
      }
      // |z| is at least ±z, and exceeds it by at most twice the reach on the other side.
      cone.linear += (high > low ? bend : -bend) * potential.normals.row(plane).transpose();
      cone.constant += 2 * std::max(bend, 0.0) * std::min(high, low);
    }
    cone.tips.conservativeResize(2 * std::ssize(cone.open), Eigen::NoChange);
    cone.reaches.conservativeResize(cone.tips.rows());
    relax(cone);
    return cone;
  }

  // Chords bound the open convex planes, and tangents the concave ones.
  void relax(Cone& cone) {
    const SpherePotential& potential = potentials_[cone.side];
    Vector offset = cone.linear;
    double constant = cone.constant + potential.slack, largest = 0;
    cone.loosest = -1;
    for (Index k = 0; k < std::ssize(cone.open); ++k) {
      const Index plane = cone.open[k];
      const double bend = potential.bends[plane];
      const Chord chord(cone.reaches[2 * k], cone.reaches[2 * k + 1]);
      offset += (bend > 0 ? bend * chord.slope : -bend) * potential.normals.row(plane).transpose();
      if (bend < 0) continue;
      constant += bend * chord.rise;
      if (bend * chord.rise <= largest) continue;
      largest = bend * chord.rise;
      cone.loosest = plane;
    }
    pose(cone, offset);
    for (const Index plane : cone.open) {
      if (potential.bends[plane] < 0) potential.add_tangents(plane, cone.maximiser, scratch_, problem_);
    }
    cone.bound = std::min(cone.bound, least_length() + constant);
    if (problem_.sum().norm() > potential.slack) cone.maximiser = problem_.sum().normalized();
  }

  const Potentials& potentials_;
  BoundedLeastSquares problem_;
  Vector scratch_;
};

bool needs_branching(const Cone& cone, double threshold) {
  return cone.bound > threshold && cone.loosest >= 0;
}

// Depth first. Once a cell is found to be over the threshold, only higher ones are looked for.
PeakBound::Proof search(const Potentials& potentials, Cone root, double threshold, std::atomic<double>& work,
                        const std::function<bool(double)>& is_over) {
  Brancher brancher(potentials);
  PeakBound::Proof proof;
  std::vector<Cone> stack{std::move(root)};
  while (!stack.empty()) {
    const Cone cone = std::move(stack.back());
    stack.pop_back();
    if (needs_branching(cone, threshold) && !is_over(work)) {
      const double before = brancher.work();
      std::ranges::move(brancher.halves(cone), std::back_inserter(stack));
      work += brancher.work() - before;
      continue;
    }
    proof.bound = std::max(proof.bound, cone.bound);
    if (needs_branching(cone, threshold)) {
      proof.is_complete = false;
    } else if (cone.bound > threshold) {
      threshold = cone.bound;
      proof.above = {{cone.maximiser, cone.side == 0 ? 1.0 : -1.0, cone.bound}};
    }
  }
  return proof;
}

// For any c > 0 and |τ| ≤ 1, |z| ≤ (z²/c + c)/2, and −|z| ≤ −τz − (1 − |τ|) z² while |z| ≤ 1. That leaves a
// linear and a quadratic form. The best c is the rms of z over the top eigenvectors, which is iterated on.
double relaxed_bound(const SpherePotential& potential) {
  constexpr double most_work = 1e9, sharpness = 30;
  const Matrix& normals = potential.normals;
  const Index count = normals.rows(), dim = normals.cols();
  const Vector convex = potential.bends.cwiseMax(0), concave = (-potential.bends).cwiseMax(0);
  BoundedLeastSquares problem;
  problem.reset(potential.linear + normals.transpose() * concave);
  for (Index p = 0; p < count; ++p)
    problem.add(-normals.row(p), {.most = 2 * concave[p], .value = concave[p]});
  problem.solve(static_cast<Index>(std::min(product(4, count), most_work / product(count + 1, dim))));
  Vector unused(count);
  for (Index p = 0; p < count; ++p) unused[p] = std::min(problem.value(p), 2 * concave[p] - problem.value(p));

  double least = convex.sum();
  const double steps = std::min(40.0, 10 * most_work / product(dim, dim, 2 * count + 10 * dim));
  Vector squares = Vector::Constant(count, 1 / product(dim));
  for (double step = 1; step <= steps && least > 0; ++step) {
    const Vector widths = squares.cwiseSqrt(), factors = convex.cwiseQuotient(2 * widths) - unused;
    Matrix form = Matrix::Zero(dim, dim);
    dense::add_column_products(normals, factors.asDiagonal() * normals, form);
    const dense::Spectrum spectrum = dense::spectrum(std::move(form));
    const double top = spectrum.values[0], rounding = product(10, count + dim, epsilon, factors.lpNorm<1>());
    const double bound = top + rounding + convex.dot(widths) / 2;
    if (!std::isfinite(bound)) break;
    least = std::min(least, bound);
    const Vector shares = (sharpness * (spectrum.values.array() - top) / convex.dot(widths)).exp();
    const Vector fresh = dense::row_products(normals, spectrum.vectors).cwiseAbs2() * shares / shares.sum();
    squares += (fresh - squares) / (step + 3);
  }
  return problem.norm_bound() + least + 2 * potential.slack;
}

}  // namespace

PeakBound::PeakBound(const Arrangement& arrangement, const Vector& weights)
    : potentials_{SpherePotential(arrangement, weights), SpherePotential(arrangement, -weights)} {}

double PeakBound::by_relaxation() const {
  return std::max({relaxed_bound(potentials_[0]), relaxed_bound(potentials_[1]), 0.0});
}

// Knuth's (1975) estimate of the size of a tree, from random paths: a cone on a path stands for as many as
// the product of the numbers of choices that led to it.
PeakBound::Forecast PeakBound::forecast(double threshold, double most_work) const {
  constexpr Index most_paths = 64;
  // A cone holds two points for each plane.
  if (product(potentials_[0].normals.size()) > most_numbers / 4) return {HUGE_VAL, HUGE_VAL};
  const Stopwatch clock;
  Brancher brancher(potentials_);
  const std::array roots{brancher.whole_sphere(0), brancher.whole_sphere(1)};
  double total = 0, paths = 0;
  // The paths stop once they have cost a small share of what they forecast.
  while (paths < most_paths && (paths < 2 || brancher.work() < std::min(total / paths, most_work) / 20)) {
    Random random(0, Purpose::directions, std::llround(paths++));
    std::array<Cone, 2> choices = roots;
    for (double copies = 1; std::isfinite(total);) {
      check_cancelled();
      const bool first = needs_branching(choices[0], threshold),
                 second = needs_branching(choices[1], threshold);
      if (!first && !second) break;
      copies *= first && second ? 2 : 1;
      const double before = brancher.work();
      choices = brancher.halves(choices[first && second ? random.bits() % 2 : (second ? 1 : 0)]);
      total += copies * (brancher.work() - before);
      if (total > most_paths * most_work || brancher.work() > most_work / 4) return {HUGE_VAL, HUGE_VAL};
    }
  }
  return {total / paths, total / paths * clock.seconds() / brancher.work()};
}

PeakBound::Proof PeakBound::by_branching(double threshold, const std::function<bool(double)>& is_over,
                                         const std::function<void(double)>& report) const {
  // The tree is first cut into subtrees, which the threads share, a batch at a time.
  constexpr double most_subtrees = 1024;
  constexpr Index batch = 64;
  Brancher brancher(potentials_);
  std::deque<Cone> waiting{brancher.whole_sphere(0), brancher.whole_sphere(1)};
  std::vector<Cone> roots;
  const double wanted = std::min(most_subtrees, most_numbers / product(waiting[0].tips.size() + 1));
  for (; !waiting.empty(); waiting.pop_front()) {
    if (needs_branching(waiting[0], threshold) && product(waiting.size()) < wanted &&
        !is_over(brancher.work())) {
      std::ranges::move(brancher.halves(waiting[0]), std::back_inserter(waiting));
    } else {
      roots.push_back(std::move(waiting[0]));
      if (product(waiting.size()) >= wanted) break;
    }
  }
  if (!waiting.empty()) std::move(waiting.begin() + 1, waiting.end(), std::back_inserter(roots));

  std::atomic<double> work = brancher.work();
  Proof whole;
  const CancelScope unstoppable(nullptr);
  for (Index first = 0; first < std::ssize(roots); first += batch) {
    std::vector<Proof> parts(std::min(batch, std::ssize(roots) - first));
    parallel_for(std::ssize(parts), work, [&](Index k) {
      parts[k] = search(potentials_, std::move(roots[first + k]), threshold, work, is_over);
    });
    for (const Proof& part : parts) {
      whole.bound = std::max(whole.bound, part.bound);
      whole.is_complete = whole.is_complete && part.is_complete;
      whole.above.insert(whole.above.end(), part.above.begin(), part.above.end());
    }
    if (report) report(product(first + std::ssize(parts)) / product(roots.size()));
  }
  return whole;
}

}  // namespace rhoflow
