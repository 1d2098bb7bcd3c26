#include "solvers/two_layer/characteristics/predictor.hpp"

#include <string>

namespace rhoflow {
namespace {

// Quadratic extrapolation. A higher degree would amplify the iteration's errors more.
constexpr std::size_t steps_remembered = 3;
// A past step is used only to predict one at most this many times longer, since extrapolation amplifies its
// errors by that ratio.
constexpr double farthest_extrapolation = 10;

struct Knot {
  double time;
  const Vector* value;
};

Vector extrapolate(const std::vector<Knot>& knots, double time) {
  Vector sum = Vector::Zero(knots.front().value->size());
  for (const Knot& knot : knots) {
    double weight = 1;
    for (const Knot& other : knots) {
      if (&other != &knot) weight *= (time - other.time) / (knot.time - other.time);
    }
    sum += weight * *knot.value;
  }
  return sum;
}

}  // namespace

void Predictor::remember(double size, const Vector& start, const Vector& mean) {
  past_.insert(past_.begin(), {size, start, mean});
  if (past_.size() > steps_remembered) past_.pop_back();
}

// Blends two Lagrange extrapolations with the filter (I + cZ)⁻². Slow modes are extrapolated from the
// residuals at the steps' ends. In stiff modes those hold the iteration's error, which an advection would
// multiply by Z, so there the past mean residuals are used.
Vector Predictor::guess(const Vector& start, double size, const ApproximateJacobian& response) const {
  std::vector<Knot> ends{{0, &start}}, means;
  double time = 0;
  for (const Past& step : past_) {
    if (size > farthest_extrapolation * step.size) break;
    time -= step.size;
    if (ends.size() < steps_remembered) ends.push_back({time, &step.start});
    means.push_back({time + step.size / 2, &step.mean});
  }
  if (means.empty()) return start;
  const Vector stiff = extrapolate(means, size / 2);
  const Vector slow = (start + extrapolate(ends, size)) / 2;
  return stiff + response.solve(response.solve(slow - stiff));
}

void Predictor::serialise(Archive& archive) {
  std::size_t count = past_.size();
  archive("past_steps", count);
  past_.resize(count);
  for (std::size_t k = 0; k < count; ++k) {
    archive("past_size_" + std::to_string(k), past_[k].size);
    archive("past_start_" + std::to_string(k), past_[k].start);
    archive("past_mean_" + std::to_string(k), past_[k].mean);
  }
}

}  // namespace rhoflow
