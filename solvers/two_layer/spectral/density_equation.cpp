#include "solvers/two_layer/spectral/density_equation.hpp"

#include <cmath>
#include <numbers>

#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/measure/hermite.hpp"

namespace rhoflow::spectral {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

Complex inner_weight(const Particles& teacher, Index neuron) {
  return {teacher.inner()(neuron, 0), teacher.inner()(neuron, 1)};
}

double strength(const Particles& teacher, Index neuron) {
  return teacher.mass()[neuron] * teacher.outer()[neuron] * std::abs(inner_weight(teacher, neuron));
}

}  // namespace

double relu_coefficient(Index k) {
  if (k % 2 == 1) return k == 1 ? 0.25 : 0;
  return (k % 4 == 0 ? 1 : -1) / (pi * static_cast<double>(1 - k * k));
}

DensityEquation::DensityEquation(const Problem& problem, Index grid)
    : grid_(grid),
      modes_((grid - 1) / 3 + 1),
      weight_decay_(problem.flow.weight_decay),
      pace_(problem.flow.pace()),
      derivative_(modes_),
      kernel_(modes_),
      target_(Modes::Zero(modes_)),
      target_mean_square_(problem.noise * problem.noise),
      spectrum_(grid / 2 + 1) {
  fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  fft_.SetFlag(Eigen::FFT<double>::Unscaled);
  for (Index k = 0; k < modes_; ++k) {
    derivative_[k] = {0, static_cast<double>(k)};
    // The angle of x is uniform, and E|x|² = 2.
    kernel_[k] = 2 * std::pow(relu_coefficient(k), 2);
  }
  if (!problem.hermite_degrees.empty()) {
    add_hermite_teacher(problem);
  } else if (problem.teacher && problem.teacher_activation.is_relu()) {
    add_relu_teacher(problem.teacher.value());
  } else {
    add_other_target(problem);
  }
}

void DensityEquation::add_relu_teacher(const Particles& teacher) {
  for (Index n = 0; n < teacher.count(); ++n) {
    const double angle = std::arg(inner_weight(teacher, n));
    target_ += strength(teacher, n) * kernel_ * (-angle * derivative_).exp();
    for (Index other = 0; other < teacher.count(); ++other) {
      const double gap = std::abs(std::remainder(angle - std::arg(inner_weight(teacher, other)), 2 * pi));
      target_mean_square_ += strength(teacher, n) * strength(teacher, other) *
                             (std::sin(gap) + (pi - gap) * std::cos(gap)) / (2 * pi);
    }
  }
}

void DensityEquation::add_hermite_teacher(const Problem& problem) {
  const Particles& teacher = problem.teacher.value();
  target_mean_square_ += HermiteTarget(problem).mean_square();
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(grid_ + 1, 0, 2 * pi).head(grid_);
  for (Index n = 0; n < teacher.count(); ++n) {
    const Index degree = problem.hermite_degrees[n];
    target_ += strength(teacher, n) * relu_hermite_moment(degree) *
               analyse((angles - std::arg(inner_weight(teacher, n))).cos().unaryExpr([degree](double cosine) {
                 return std::pow(cosine, degree);
               }));
  }
}

void DensityEquation::add_other_target(const Problem& problem) {
  target_mean_square_ += target_mean_square(problem);
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(grid_ + 1, 0, 2 * pi).head(grid_);
  Matrix directions(grid_, 2);
  directions << angles.cos(), angles.sin();
  target_ = analyse(make_field(problem)->target_potential(directions));
}

Vector DensityEquation::isotropic_start(double scale) const {
  Vector state = Vector::Zero(2 * modes_ * density_count);
  for (Index which = 0; which < density_count; ++which) state[2 * modes_ * which] = scale * scale / 2;
  return state;
}

Eigen::Map<const Modes> DensityEquation::density(const Vector& state, Index which) const {
  return {reinterpret_cast<const Complex*>(state.data()) + which * modes_, modes_};
}

void DensityEquation::rate(const Vector& state, Vector& out) {
  const Modes coefficients = target_ - kernel_ * (density(state, nu_plus) - density(state, nu_minus));
  const Eigen::ArrayXd potential = synthesise(coefficients), slope = synthesise(derivative_ * coefficients);
  out.resize(state.size());
  for (Index which = 0; which < density_count; ++which) {
    const double sign = which == nu_plus || which == eta_plus ? 1 : -1, power = which < eta_plus ? 2 : 4;
    const Eigen::ArrayXd values = synthesise(density(state, which));
    Eigen::Map<Modes>(reinterpret_cast<Complex*>(out.data()) + which * modes_, modes_) =
        sign * (power * analyse(values * potential) - derivative_ * analyse(values * slope)) -
        power * weight_decay_ * density(state, which);
  }
  out *= pace_;
}

// ½ E y² − E[y f] + ½ E f², by Parseval's identity. Each mode k > 0 counts twice, for ±k.
double DensityEquation::loss(const Vector& state) const {
  const Modes net = density(state, nu_plus) - density(state, nu_minus);
  const Eigen::ArrayXd terms = kernel_ * net.abs2() / 2 - (target_ * net.conjugate()).real();
  return std::max(target_mean_square_ / 2 + 2 * terms.sum() - terms[0], 0.0);
}

Vector DensityEquation::on_grid(const Modes& density) {
  return synthesise(density) / (2 * pi);
}

Eigen::ArrayXd DensityEquation::synthesise(const Modes& coefficients) {
  spectrum_.setZero();
  spectrum_.head(modes_) = coefficients;
  Eigen::ArrayXd values(grid_);
  fft_.inv(values.data(), spectrum_.data(), grid_);
  return values;
}

Modes DensityEquation::analyse(const Eigen::ArrayXd& values) {
  fft_.fwd(spectrum_.data(), values.data(), grid_);
  return spectrum_.head(modes_) / static_cast<double>(grid_);
}

}  // namespace rhoflow::spectral
