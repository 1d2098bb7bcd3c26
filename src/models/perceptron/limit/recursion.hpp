#pragma once

#include <optional>
#include <vector>

#include "activation/gaussian/neuron.hpp"
#include "models/deep/kernel_records.hpp"
#include "rhoflow/config.hpp"

namespace rhoflow::deep {

/// The kernels of an infinitely wide perceptron in the "ntk" parameterisation, between two sets of inputs.
struct LazyKernels {
  Matrix covariance;    ///< Σ, of f at the start.
  Matrix tangent;       ///< Θ
  double rounding = 0;  ///< Of an entry, over the root of its two diagonal entries.
};

/// E σ(u)σ(v) and E σ′(u)σ′(v) for standard normal u and v, as polynomials in pieces. With a kink at 0 they
/// are smooth in √(1 − |ρ|).
class CorrelationTable {
 public:
  explicit CorrelationTable(const Integrand& integrand);
  Eigen::Array2d operator()(double correlation) const;

 private:
  static constexpr int pieces = 32, terms = 8;
  std::vector<Eigen::Array<double, 2, terms>> polynomials_;  ///< For ρ ≥ 0, and then for ρ < 0.
};

/// Σ¹ = Θ¹ = g² x·x′/d + β², then Σ ← g² E σ(u)σ(v) + β² and Θ ← Σ + g² E σ′(u)σ′(v) Θ for each hidden layer.
class Recursion {
 public:
  /// `network.gain` must be settled.
  explicit Recursion(const Config& config);

  LazyKernels between(const Matrix& a, const Matrix& b) const { return kernels(a, b, false); }
  LazyKernels among(const Matrix& a) const { return kernels(a, a, true); }
  /// Each layer's part of Θ, and each hidden layer's E σ(u)σ(v). Returns the rounding of an entry.
  double by_layer(const Matrix& a, LayerKernels& layers) const {
    return kernels(a, a, true, &layers).rounding;
  }
  /// Σ(x, x) for each row.
  Vector variances(const Matrix& inputs) const;

 private:
  /// What a hidden layer's σ is given, at each of some inputs.
  struct Heights {
    Vector deviations, inverses;
    std::vector<GaussianNeuron> neurons;  ///< None for a homogeneous σ, since the table serves every size.
  };

  LazyKernels kernels(const Matrix& a, const Matrix& b, bool is_symmetric,
                      LayerKernels* layers = nullptr) const;
  Vector first_variances(const Matrix& inputs) const;
  /// Takes `variances` on from this hidden layer to the next layer. Each neuron will meet up to `partners`
  /// others.
  Heights advance(Index layer, Vector& variances, Index partners) const;
  Eigen::Array2d means(const Heights& a, Index i, const Heights& b, Index j, double correlation) const;

  Integrand integrand_;
  std::optional<CorrelationTable> table_;
  Index depth_;
  double weight_variance_;
  Vector bias_variances_;           ///< β² of each layer.
  double inner_pace_, outer_pace_;  ///< They multiply the Σ that each layer adds to Θ.
};

}  // namespace rhoflow::deep
