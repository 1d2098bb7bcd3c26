#include "solvers/two_layer/spectral/density_solver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/numeric/odeint/algebra/vector_space_algebra.hpp>
#include <boost/numeric/odeint/external/eigen/eigen_resize.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <cmath>

#include "solvers/two_layer/solver.hpp"

namespace rhoflow::spectral {

namespace odeint = boost::numeric::odeint;

DensitySolver::DensitySolver(const Problem& problem, double scale, Index grid, double tolerance)
    : equation_(problem, grid),
      tolerance_(tolerance),
      state_(equation_.isotropic_start(scale)),
      step_(0.01 / (problem.scales().rate() + problem.flow.pace() * scale * scale +
                    problem.flow.pace() * problem.flow.weight_decay)) {
  equation_.rate(state_, rate_);
}

void DensitySolver::attempt(double limit) {
  const bool lands = time_ + 1.05 * step_ >= limit;
  const double size = lands ? limit - time_ : step_;
  if (!(time_ + step_ > time_)) {
    throw SolverFailure(
        fmt::format("the spectral solver's step vanished at t = {:.6g}; lower particles.scale", time_));
  }
  Vector next(state_.size()), next_rate(state_.size()), estimate(state_.size());
  odeint::runge_kutta_dopri5<Vector, double, Vector, double, odeint::vector_space_algebra>().do_step(
      [this](const Vector& state, Vector& rate, double) { equation_.rate(state, rate); }, state_, rate_,
      time_, next, next_rate, size, estimate);
  const double error = estimate.allFinite()
                           ? std::max(share(estimate, nu_plus, 0), share(estimate, eta_plus, 0)) / tolerance_
                           : HUGE_VAL;
  const double suggested = size * std::clamp(0.85 * std::pow(error, -0.2), 0.2, 5.0);
  step_ = lands && error <= 1 ? std::max(step_, suggested) : suggested;
  if (error > 1) return;

  state_.swap(next);
  rate_.swap(next_rate);
  time_ = lands ? limit : time_ + size;
}

double DensitySolver::sharpness() const {
  return share(state_, nu_plus, 3 * equation_.modes() / 4);
}

double DensitySolver::share(const Vector& values, Density plus, Index first_mode) const {
  double largest = 0, mass = 0;
  for (const Index which : {Index{plus}, plus + 1}) {
    const auto modes = equation_.density(values, which).tail(equation_.modes() - first_mode);
    largest = std::max(largest, (modes.real().abs() + modes.imag().abs()).maxCoeff());
    mass += equation_.density(state_, which)[0].real();
  }
  // Weight decay can make the mass underflow.
  return largest / std::max(mass, 1e-280);
}

}  // namespace rhoflow::spectral
