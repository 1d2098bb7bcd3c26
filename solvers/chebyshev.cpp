#include "solvers/chebyshev.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "cuda/array.hpp"

namespace rhoflow {
namespace {

// The paper's ε. It keeps the stability polynomial below about 0.95 inside its interval, and shortens that
// interval by about 2%.
constexpr double damping = 2.0 / 13;
constexpr double reach_per_square = 0.65;

// T_j and its first two derivatives at one point.
struct Chebyshev {
  double value, slope, curvature;
};

std::vector<Chebyshev> chebyshev_up_to(Index degree, double x) {
  std::vector<Chebyshev> all{{1, 0, 0}, {x, 1, 0}};
  for (Index j = 2; j <= degree; ++j) {
    const Chebyshev a = all[j - 1], b = all[j - 2];
    all.push_back({2 * x * a.value - b.value, 2 * x * a.slope - b.slope + 2 * a.value,
                   2 * x * a.curvature - b.curvature + 4 * a.slope});
  }
  return all;
}

}  // namespace

template <class State>
double ChebyshevStepOn<State>::reach(Index stages) {
  return reach_per_square * static_cast<double>(stages * stages - 1);
}

template <class State>
Index ChebyshevStepOn<State>::stages_for(double reach) {
  return std::max<Index>(2, std::llround(std::ceil(std::sqrt(1 + reach / reach_per_square))));
}

// Stage j has the stability polynomial 1 − b_j T_j(w₀) + b_j T_j(w₀ + w₁ hλ). The recurrence runs on the
// stages' displacements from `state`, so that its rounding errors are relative to the step.
template <class State>
void ChebyshevStepOn<State>::take(const System& system, const State& state, const State& velocity,
                                  double size, Index stages, State& end) {
  const double w0 = 1 + damping / static_cast<double>(stages * stages);
  const std::vector<Chebyshev> t = chebyshev_up_to(stages, w0);
  const double w1 = t[stages].slope / t[stages].curvature;
  const auto b = [&](Index j) {
    const Chebyshev& at = t[std::max<Index>(j, 2)];
    return at.curvature / (at.slope * at.slope);
  };

  before_last_.setZero(state.size());
  last_ = size * b(1) * w1 * velocity;
  for (Index j = 2; j <= stages; ++j) {
    point_ = state + last_;
    system(point_, slope_);
    const double gain = 2 * b(j) / b(j - 1), constant = 1 - b(j - 1) * t[j - 1].value;
    before_last_ = gain * w0 * last_ - b(j) / b(j - 2) * before_last_ +
                   size * gain * w1 * (slope_ - constant * velocity);
    last_.swap(before_last_);
  }
  end = state + last_;
}

template class ChebyshevStepOn<Vector>;
template class ChebyshevStepOn<cuda::Array>;

}  // namespace rhoflow
