#pragma once

#include <string>

#include "rhoflow/arrays.hpp"
#include "support/archive.hpp"

namespace rhoflow {

/// The 95% half-width of the mean of `count` samples of unit deviation: Student's t over √count.
double half_width_of_mean(Index count);

/// Number by number; NaN where either is.
Vector larger_of(const Vector& a, const Vector& b);

/// The running mean and deviation of independent samples of a vector, number by number.
class Moments {
 public:
  explicit Moments(Index size) : mean_(Vector::Zero(size)), spread_(mean_) {}

  void add(const Vector& sample);

  Index count() const { return count_; }
  const Vector& mean() const { return mean_; }
  /// The standard deviation of one sample. This and the next need two samples.
  Vector deviation() const;
  /// The half-width of the mean's 95% interval.
  Vector half_width() const;

  /// Its entries begin with `name`.
  void serialise(Archive& archive, const std::string& name);

 private:
  Index count_ = 0;
  Vector mean_;
  Vector spread_;  ///< The root of the summed squares of the deviations from the mean.
};

}  // namespace rhoflow
