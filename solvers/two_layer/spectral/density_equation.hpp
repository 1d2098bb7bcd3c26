#pragma once

#include <complex>
#include <unsupported/Eigen/FFT>

#include "rhoflow/problem.hpp"

// The infinite-width flow on the circle, in Fourier modes. It shares no code with the particles, so that
// each is a check on the other.
namespace rhoflow::spectral {

/// The modes ∫ ν e^(−ika) da of a real density, for k = 0, 1, 2, …
using Modes = Eigen::ArrayXcd;

/// The densities that a state holds: ν±, and η±, which weigh by |Θ|⁴/scale² instead of |Θ|², and give H.
enum Density : Index { nu_plus, nu_minus, eta_plus, eta_minus, density_count };

/// The Fourier coefficient of σ(cos a).
double relu_coefficient(Index k);

/// The pseudo-spectral form of ∂ν±/∂t = ∓ ∂(ν± Φ′)/∂a ± 2Φ ν± − 2κ ν±, where a is the angle. η± obey the same
/// with 4 in place of 2. Products are taken on a grid of three points for each mode, so that the modes that
/// are kept are free of aliasing (Orszag's 2/3 rule).
class DensityEquation {
 public:
  /// For a Gaussian population in two dimensions, with both layers trained at one rate, which multiplies
  /// the right side.
  DensityEquation(const Problem& problem, Index grid);

  Index modes() const { return modes_; }

  /// A state is the real and imaginary parts of each density's modes.
  Vector isotropic_start(double scale) const;
  Eigen::Map<const Modes> density(const Vector& state, Index which) const;

  void rate(const Vector& state, Vector& out);

  double loss(const Vector& state) const;
  /// The density at the angles 2πj/grid.
  Vector on_grid(const Modes& density);

 private:
  void add_relu_teacher(const Particles& teacher);
  void add_hermite_teacher(const Problem& problem);
  /// Another teacher, or a formula. Only this takes V from the particles' field.
  void add_other_target(const Problem& problem);
  /// Σ c_k e^(ika) over all k, on the grid; and the reverse, cut to the modes that are kept.
  Eigen::ArrayXd synthesise(const Modes& coefficients);
  Modes analyse(const Eigen::ArrayXd& values);

  Index grid_, modes_;
  double weight_decay_, pace_;
  Modes derivative_;       ///< ik
  Eigen::ArrayXd kernel_;  ///< The coefficients of E σ(x·e₀) σ(x·e_a).
  Modes target_;           ///< Those of V(e_a).
  double target_mean_square_;
  Eigen::FFT<double> fft_;
  Modes spectrum_;
};

}  // namespace rhoflow::spectral
