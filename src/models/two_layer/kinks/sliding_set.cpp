#include "models/two_layer/kinks/sliding_set.hpp"

#include <algorithm>
#include <cmath>

#include "support/dense.hpp"

namespace rhoflow {

void SlidingSet::solve_forward(double* values) const {
  for (Index i = 0; i < size(); ++i) {
    const double* row = factor_.row(i).data();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index k = 0; k < i; ++k) sum += row[k] * values[k];
    values[i] = (values[i] - sum) * inverse_pivots_[i];
  }
}

bool SlidingSet::add(Index plane, double least_pivot) {
  const Index count = size();
  if (count == planes_->dim()) return false;
  if (count == factor_.rows()) {
    const Index capacity = std::max<Index>(8, 2 * count);
    factor_.conservativeResizeLike(Matrix::Zero(capacity, capacity));
    inverse_pivots_.conservativeResizeLike(Vector::Zero(capacity));
    amounts_.setZero(capacity);
  }
  double* row = factor_.row(count).data();
  planes_->cosines(plane, members_.data(), count, row);
  solve_forward(row);
  double pivot = 1;
  for (Index k = 0; k < count; ++k) pivot -= row[k] * row[k];
  if (!(pivot > least_pivot)) return false;
  row[count] = std::sqrt(pivot);
  inverse_pivots_[count] = 1 / row[count];
  members_.push_back(plane);
  return true;
}

// Deleting a row leaves one entry above the diagonal in each later row. Givens rotations clear them.
void SlidingSet::remove(Index position) {
  members_.erase(members_.begin() + position);
  for (Index i = position; i < size(); ++i)
    std::copy_n(factor_.row(i + 1).data(), i + 2, factor_.row(i).data());
  for (Index k = position; k < size(); ++k) {
    inverse_pivots_[k] = 1 / std::sqrt(factor_(k, k) * factor_(k, k) + factor_(k, k + 1) * factor_(k, k + 1));
    const double cosine = factor_(k, k) * inverse_pivots_[k], sine = factor_(k, k + 1) * inverse_pivots_[k];
    for (Index i = k; i < size(); ++i) {
      const double left = factor_(i, k), right = factor_(i, k + 1);
      factor_(i, k) = cosine * left + sine * right;
      factor_(i, k + 1) = cosine * right - sine * left;
    }
  }
}

const double* SlidingSet::cancelling(const double* vector) {
  double* amounts = amounts_.data();
  simd::listed_dots(planes_->normals(), members_.data(), size(), vector, amounts);
  solve_forward(amounts);
  for (Index i = size() - 1; i >= 0; --i) {
    const double amount = amounts[i] * inverse_pivots_[i];
    const double* row = factor_.row(i).data();
#pragma omp simd
    for (Index k = 0; k < i; ++k) amounts[k] -= amount * row[k];
    amounts[i] = -amount;
  }
  return amounts;
}

void SlidingSet::project(double* vector) {
  if (size() > 0) simd::add_listed(planes_->normals(), members_.data(), size(), cancelling(vector), vector);
}

Matrix SlidingSet::basis() const {
  Matrix rows(size(), planes_->dim());
  for (Index k = 0; k < size(); ++k) rows.row(k) = planes_->normal(members_[k]).head(planes_->dim());
  if (size() > 0) dense::solve_lower(factor_.topLeftCorner(size(), size()), rows);
  return rows;
}

}  // namespace rhoflow
