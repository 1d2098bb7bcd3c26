#include "commands/limit/ensemble.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "commands/limit/refiner.hpp"

namespace rhoflow {
namespace {

// A bias that has not been seen to fall counts as twenty more doublings of the same.
constexpr double slowest_fall = 1.05;
// Of runs that have parted, whole − halves deviates 1.2 times as much as one run, and the limit is like one
// run.
constexpr double branching_margin = 2;

// Welford's update: the scatter can be a billionth of the mean. With a tiny start its square underflows.
void accumulate(const Vector& sample, double count, Vector& mean, Vector& spread) {
  const Vector deviation = sample - mean;
  mean += deviation / count;
  spread = spread.binaryExpr(std::sqrt(1 - 1 / count) * deviation, [](double a, double b) {
    const double square = a * a + b * b;
    return std::isnormal(square) || (a == 0 && b == 0) ? std::sqrt(square) : std::hypot(a, b);
  });
}

Vector half_width(const Vector& spread, Index count) {
  return half_width_of_mean(count) / std::sqrt(count - 1) * spread;
}

}  // namespace

Vector larger_of(const Vector& a, const Vector& b) {
  return (a.array() >= b.array() || a.array().isNaN()).select(a, b);
}

double half_width_of_mean(Index count) {
  const auto samples = static_cast<double>(count);
  return quantile(boost::math::students_t(samples - 1), 0.975) / std::sqrt(samples);
}

Ensemble::Ensemble(Index size, bool may_branch, double fall)
    : may_branch_(may_branch),
      fastest_fall_(fall),
      fall_(fall),
      mean_(Vector::Zero(size)),
      largest_(mean_),
      spread_(mean_),
      doubling_(mean_),
      doubling_spread_(mean_),
      time_change_(mean_),
      probe_change_(mean_) {}

void Ensemble::add(const Vector& whole) {
  largest_ = count_ == 0 ? whole : larger_of(largest_, whole);
  accumulate(whole, static_cast<double>(++count_), mean_, spread_);
}

void Ensemble::add(const Vector& whole, const Vector& halves) {
  add(whole);
  accumulate(whole - halves, static_cast<double>(++halved_), doubling_, doubling_spread_);
}

void Ensemble::limit_fall(double factor) {
  fall_ = std::clamp(factor, slowest_fall, fastest_fall_);
}

void Ensemble::add_time_check(const Vector& change) {
  time_change_ = time_change_.cwiseMax(change.cwiseAbs());
}

void Ensemble::add_probe_check(const Vector& change) {
  probe_change_ = probe_change_.cwiseMax(change.cwiseAbs());
}

Vector Ensemble::scatter() const {
  return half_width(spread_, count_);
}

Vector Ensemble::doubling_error() const {
  return half_width(doubling_spread_, halved_);
}

// The halves share the whole's directions, so the quadrature's noise cancels from the difference to first
// order, and what is left is the change in the bias over one doubling. The bias is the sum of that change
// over all further doublings. What the whole and the halves both miss is the probes' to find.
//
// Where runs take different branches their mean is none of them, however many there are. The noise then does
// not cancel, and what is left of it counts in full.
Vector Ensemble::bias_of(const Vector& doubling) const {
  Vector of_width = doubling / (fall_ - 1);
  if (may_branch_) of_width = of_width.cwiseMax(branching_margin / std::sqrt(halved_ - 1) * doubling_spread_);
  return of_width + probing_margin * probe_change_;
}

Vector Ensemble::stepping() const {
  return stepping_margin * time_change_;
}

void Ensemble::serialise(Archive& archive) {
  const Index size = mean_.size();
  archive("count", count_);
  archive("halved", halved_);
  if (halved_ < 2 || count_ < halved_) throw std::out_of_range("count");
  exchange_sized(archive, "mean", mean_, size);
  exchange_sized(archive, "largest", largest_, size);
  exchange_sized(archive, "spread", spread_, size);
  exchange_sized(archive, "doubling", doubling_, size);
  exchange_sized(archive, "doubling_spread", doubling_spread_, size);
  archive("fall", fall_);
  if (!(fall_ >= slowest_fall)) throw std::out_of_range("fall");
  exchange_sized(archive, "time_change", time_change_, size);
  exchange_sized(archive, "probe_change", probe_change_, size);
}

}  // namespace rhoflow
