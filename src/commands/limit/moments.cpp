#include "commands/limit/moments.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "commands/limit/refiner.hpp"

namespace rhoflow {

Vector larger_of(const Vector& a, const Vector& b) {
  return (a.array() >= b.array() || a.array().isNaN()).select(a, b);
}

double half_width_of_mean(Index count) {
  const auto samples = static_cast<double>(count);
  return quantile(boost::math::students_t(samples - 1), 0.975) / std::sqrt(samples);
}

// Welford's update, since the scatter can be a billionth of the mean. With a tiny start its square
// underflows, so the root is kept.
void Moments::add(const Vector& sample) {
  const auto count = static_cast<double>(++count_);
  const Vector deviation = sample - mean_;
  mean_ += deviation / count;
  spread_ = spread_.binaryExpr(std::sqrt(1 - 1 / count) * deviation, [](double a, double b) {
    const double square = a * a + b * b;
    return std::isnormal(square) || (a == 0 && b == 0) ? std::sqrt(square) : std::hypot(a, b);
  });
}

Vector Moments::deviation() const {
  return spread_ / std::sqrt(count_ - 1);
}

Vector Moments::half_width() const {
  return half_width_of_mean(count_) * deviation();
}

void Moments::serialise(Archive& archive, const std::string& name) {
  const Index size = mean_.size();
  archive(name + "count", count_);
  if (count_ < 2) throw std::out_of_range("count");
  exchange_sized(archive, name + "mean", mean_, size);
  exchange_sized(archive, name + "spread", spread_, size);
}

}  // namespace rhoflow
