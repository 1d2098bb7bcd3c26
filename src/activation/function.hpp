#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "rhoflow/activation.hpp"
#include "support/precision.hpp"
#include "support/simd/target.hpp"

// Each activation is a file of vector code, so this header has no Eigen. A height is a pre-activation x·Θ.
namespace rhoflow {

/// Two row-major arrays of one shape, with a column for each input x.
template <class Real>
struct HeightsOf {
  Real* values;  ///< x·Θ on the way in, and σ on the way out.
  Real* slopes;
  const double* spreads;  ///< `flow.blob_width` times |x|, padded; or null for 0.
  simd::Size rows, columns, value_stride, slope_stride;
  const Activation& activation;
  Precision precision =
      std::is_same_v<Real, float> ? Precision::single : Precision::full;  ///< The least that is needed.
};
using Heights = std::variant<HeightsOf<double>, HeightsOf<float>>;

/// One height z, with what `apply` made of it.
struct Activated {
  double height, value, slope, spread;
  const Activation& activation;
};

/// `weight` times a derivative of ReLU at z − `knot`: a ramp, a step or a spike, for the orders 0, 1 and 2.
struct Ramp {
  double weight;
  int order = 0;
  double knot = 0;
};

/// σ(z) = offset + slope · z + Σ ramps, averaged over z + blur · N(0, 1). Its Gaussian expectations have
/// closed forms.
struct SumOfRamps {
  std::span<const Ramp> ramps{};
  double blur = 0, offset = 0, slope = 0;
};

/// An activation σ, for a panel of rows at a time. Other code asks for its properties, and never for its
/// name.
struct ActivationFunction {
  std::string_view name;
  void (*apply)(const Heights&);
  double (*second_derivative)(const Activated&);

  bool is_homogeneous = false;  ///< σ(cz) = cσ(z) for c > 0, which gives the balance law.
  bool has_kink = false;
  bool has_width = false;     ///< It depends on `flow.blob_width`, so it cannot be a teacher's.
  bool has_leak = false;      ///< It depends on `flow.leak`.
  double leak = 0;            ///< Otherwise, its own Activation::leak.
  bool is_tabulated = false;  ///< It stands for every σ of a user's, and has no name.
  /// σ as such a sum, if it is one, which gives closed forms. Otherwise, unless σ is homogeneous or
  /// tabulated, the quadrature of its Gaussian expectations assumes that it is as smooth as tanh.
  const SumOfRamps* as_ramps = nullptr;
};

}  // namespace rhoflow
