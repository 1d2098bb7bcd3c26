#include "models/two_layer/optimum/least_squares.hpp"

#include <Eigen/Jacobi>
#include <algorithm>
#include <limits>

#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr double roundoff = std::numeric_limits<double>::epsilon();
// A column that lies this near the span of the free ones, relative to its length, lies in it.
constexpr double dependence = 1e-13;
// What a call on short vectors costs beside its arithmetic, in multiplications.
constexpr double overhead = 150;

}  // namespace

void BoundedLeastSquares::reset(const Vector& offset) {
  variables_.clear();
  if (offset.size() != dim()) columns_ = q_ = Matrix(0, offset.size());
  restart(offset);
}

void BoundedLeastSquares::restart(const Vector& offset) {
  sum_ = offset_ = offset;
  free_.clear();
  for (Entry& variable : variables_) {
    variable.value = 0;
    variable.is_free = false;
  }
}

void BoundedLeastSquares::move_offset(const Vector& offset) {
  offset_ = offset;
  refine();
}

void BoundedLeastSquares::set_costs(Index first, double cost) {
  for (Index k = first; k < count(); ++k) variables_[k].cost = cost;
}

void BoundedLeastSquares::add(const Vector& column, const Variable& variable) {
  if (count() == columns_.rows()) {
    const Index room = 2 * count() + 16, rank = std::min(room, dim());
    columns_.conservativeResize(room, dim());
    q_.conservativeResize(rank, dim());
    r_.conservativeResize(rank, rank);
    products_.resize(room);
    within_.resize(rank);
    move_.resize(rank);
  }
  columns_.row(count()) = column;
  variables_.push_back({variable, column.norm()});
  if (variable.value != 0) sum_ += variable.value * column;
  work_ += product(3, dim() + 10);
}

void BoundedLeastSquares::keep(const std::vector<bool>& kept) {
  for (Index place = std::ssize(free_) - 1; place >= 0; --place) {
    if (!kept[free_[place]]) bind(place);
  }
  std::vector<Index> places(count());
  Index next = 0;
  for (Index k = 0; k < count(); ++k) {
    if (!kept[k]) continue;
    places[k] = next;
    columns_.row(next) = columns_.row(k);
    variables_[next++] = variables_[k];
  }
  variables_.resize(next);
  for (Index& k : free_) k = places[k];
}

// Returns the sum of the lengths of the terms.
double BoundedLeastSquares::recompute(Vector& sum) {
  sum = offset_;
  double gross = offset_.norm();
  for (Index k = 0; k < count(); ++k) {
    if (value(k) == 0) continue;
    sum += value(k) * columns_.row(k).transpose();
    gross += value(k) * variables_[k].norm;
  }
  work_ += overhead + product(count(), dim());
  return gross;
}

// A sum of m products errs by at most m ε/2 times its gross, to first order, and a norm by about d ε/4.
double BoundedLeastSquares::norm_bound() {
  const double gross = recompute(across_);
  return across_.norm() + product(count() + dim() + 4, roundoff, gross);
}

// How steeply the objective falls, per unit move of the sum, if bound variable k is freed; 0 if it cannot be.
double BoundedLeastSquares::steepness(Index k, double product) const {
  const Entry& variable = variables_[k];
  const double slope = product + variable.cost;
  const bool can_move = slope < 0 ? variable.value < variable.most : variable.value > 0;
  return can_move && !variable.is_free && slope != 0 ? std::abs(slope) / variable.norm : 0;
}

bool BoundedLeastSquares::solve(Index most_passes) {
  // The updated sum is only as exact as the largest that it has been.
  double largest = 0;
  for (Index pass = 0; pass < most_passes && count() > 0; ++pass) {
    largest = std::max(largest, sum_.norm());
    const double noise = 16 * roundoff * largest;
    products_.head(count()).noalias() = columns_.topRows(count()) * sum_;
    work_ += overhead + product(count(), dim() + 10);
    for (Index k = 0; k < count(); ++k) products_[k] = steepness(k, products_[k]);
    Index best = 0;
    const double strongest = products_.head(count()).maxCoeff(&best);
    if (!(strongest > noise)) return true;
    enter(best);
    // A pass over all the columns is costly, so also free the others that are at least half as steep.
    const double least = std::max(strongest / 2, noise);
    for (Index k = 0; k < count(); ++k) {
      if (k != best && products_[k] > least && steepness(k, columns_.row(k).dot(sum_)) > least) enter(k);
    }
  }
  return count() == 0;
}

// Moves the free variables by `step` times move_, or less if one meets a bound. Returns its place, or -1.
Index BoundedLeastSquares::move_free(double& step) {
  Index blocker = -1;
  for (Index place = 0; place < std::ssize(free_); ++place) {
    const Entry& variable = variables_[free_[place]];
    const double room = move_[place] < 0 ? variable.value : variable.most - variable.value;
    if (!(room < step * std::abs(move_[place]))) continue;
    step = room / std::abs(move_[place]);
    blocker = place;
  }
  for (Index place = 0; place < std::ssize(free_) && std::isfinite(step); ++place) {
    Entry& variable = variables_[free_[place]];
    variable.value = std::clamp(variable.value + step * move_[place], 0.0, variable.most);
    if (place == blocker) variable.value = move_[place] < 0 ? 0 : variable.most;
  }
  return blocker;
}

// Takes a column out of the factorisation. The rotations act on within_ too, and the row of q_ that is no
// longer needed is left just past the others.
void BoundedLeastSquares::bind(Index place) {
  variables_[free_[place]].is_free = false;
  free_.erase(free_.begin() + place);
  const Index size = std::ssize(free_);
  for (Index k = place; k < size; ++k) r_.col(k).head(k + 2) = r_.col(k + 1).head(k + 2);
  for (Index k = place; k < size; ++k) {
    Eigen::JacobiRotation<double> rotation;
    rotation.makeGivens(r_(k, k), r_(k + 1, k));
    r_.middleCols(k, size - k).applyOnTheLeft(k, k + 1, rotation.adjoint());
    q_.applyOnTheLeft(k, k + 1, rotation.adjoint());
    within_.applyOnTheLeft(k, k + 1, rotation.adjoint());
  }
  work_ += product(size - place + 1, product(4, dim()) + overhead);
}

void BoundedLeastSquares::enter(Index k) {
  Entry& variable = variables_[k];
  Index size = std::ssize(free_);
  // The column's parts within the span of the free ones and across it, by Gram–Schmidt, twice.
  across_ = columns_.row(k);
  within_.head(size).setZero();
  for (int repeat = 0; repeat < 2 && size > 0; ++repeat) {
    move_.head(size).noalias() = q_.topRows(size) * across_;
    across_.noalias() -= q_.topRows(size).transpose() * move_.head(size);
    within_.head(size) += move_.head(size);
  }
  work_ += 4 * (overhead + product(size, dim()));
  double slope = columns_.row(k).dot(sum_) + variable.cost;
  const double sign = slope < 0 ? 1 : -1;
  while (true) {
    const double height = across_.norm();
    const bool is_independent = size < dim() && height > dependence * variable.norm;
    move_.head(size) = -sign * within_.head(size);
    r_.topLeftCorner(size, size).triangularView<Eigen::Upper>().solveInPlace(move_.head(size));
    const double room = sign > 0 ? variable.most - variable.value : variable.value;
    double step = std::min(room, is_independent ? std::max(-sign * slope, 0.0) / (height * height) : room);
    const Index blocker = move_free(step);
    if (!std::isfinite(step)) return;
    variable.value = std::clamp(variable.value + sign * step, 0.0, variable.most);
    sum_ += sign * step * across_;
    slope += sign * step * height * height;
    if (blocker >= 0) {
      bind(blocker);
      --size;
      across_ += within_[size] * q_.row(size).transpose();
    } else if (step == room) {
      variable.value = sign > 0 ? variable.most : 0;
      return;
    } else {
      q_.row(size) = across_ / height;
      r_.col(size).head(size) = within_.head(size);
      r_(size, size) = height;
      free_.push_back(k);
      variable.is_free = true;
      return;
    }
  }
}

void BoundedLeastSquares::refine() {
  recompute(sum_);
  // The second whole step removes the rounding of the first, which is that of a longer sum.
  for (int whole_steps = 0; whole_steps < 2 && !free_.empty();) {
    const Index size = std::ssize(free_);
    const auto triangle = r_.topLeftCorner(size, size).triangularView<Eigen::Upper>();
    for (Index place = 0; place < size; ++place) within_[place] = variables_[free_[place]].cost;
    triangle.transpose().solveInPlace(within_.head(size));
    within_.head(size).noalias() += q_.topRows(size) * sum_;
    move_.head(size) = -within_.head(size);
    triangle.solveInPlace(move_.head(size));
    double step = 1;
    const Index blocker = move_free(step);
    sum_.noalias() -= q_.topRows(size).transpose() * (step * within_.head(size));
    work_ += 4 * (overhead + product(size, dim()));
    if (blocker >= 0) bind(blocker);
    whole_steps += blocker < 0 ? 1 : 0;
  }
}

}  // namespace rhoflow
