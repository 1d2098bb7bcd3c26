#pragma once

#include "models/two_layer/field/gaussian.hpp"

// By Stein's identity, each moment of x is a sum of derivatives of a pair's two functions, along their two
// directions.
namespace rhoflow {

/// The cost of expect<4>, in multiplications.
inline constexpr Index fourth_order_cost = 10'000;

/// Second derivatives are computed as |Θ| σ″ and divided by |Θ|, so a shorter Θ is raised to this length.
/// Here the rounding error of that division equals the error of raising it.
inline double least_length_for_bends(const Activation& activation) {
  return activation.is_homogeneous() ? 0 : 1e-8;
}

/// A function F of two neurons' heights, by the means of its derivatives in the standardised heights.
struct Derivatives {
  double mean, first, second, first_twice = 0, both = 0, second_twice = 0;
};

/// A neuron σ(x·Θ) and another, τ. Vectors are one longer than their directions if x has a bias.
struct NeuronPair {
  NeuronPair(const GaussianRidges& own, Index j, const GaussianRidges& others, Index k,
             const PairMeans& means)
      : first(own.units.row(j).data(), own.units.cols()),
        second(others.units.row(k).data(), own.units.cols()),
        first_length(own.neurons[j].deviation),
        second_length(others.neurons[k].deviation),
        means(means) {}

  static PairMeans means_of(const GaussianRidges& own, Index j, const GaussianRidges& others, Index k) {
    return expect<4>(own.neurons[j], others.neurons[k], own.correlation(j, others, k));
  }

  /// σ′τ, for first moments.
  Derivatives slope_value() const { return {means(1, 0), means(2, 0), second_length * means(1, 1)}; }
  /// στ′, for first moments.
  Derivatives value_slope() const { return {means(0, 1), first_length * means(1, 1), means(0, 2)}; }
  /// σ′τ′
  Derivatives slope_slope() const {
    return {means(1, 1), means(2, 1), means(1, 2), means(3, 1), means(2, 2), means(1, 3)};
  }
  /// |Θ| σ″τ
  Derivatives bend_value() const {
    return {means(2, 0),
            means(3, 0),
            second_length * means(2, 1),
            means(4, 0),
            second_length * means(3, 1),
            second_length * means(2, 2)};
  }

  /// Adds E[F x].
  void add_moment(double weight, const Derivatives& of, Eigen::Ref<Vector> sum) const {
    sum.head(first.size()) += weight * of.first * first + weight * of.second * second;
    if (sum.size() > first.size()) sum[first.size()] += weight * of.mean;
  }

  Vector moment(const Derivatives& of, Index dim) const {
    Vector sum = Vector::Zero(dim);
    add_moment(1, of, sum);
    return sum;
  }

  /// E[F x·v]
  double moment_times(const Derivatives& of, VectorView v) const {
    const Index inputs = first.size();
    return of.first * first.dot(v.head(inputs)) + of.second * second.dot(v.head(inputs)) +
           (v.size() > inputs ? of.mean * v[inputs] : 0);
  }

  /// Adds E[F x xᵀ].
  void add_second_moment(double weight, const Derivatives& of, Eigen::Ref<Matrix> sum) const {
    const Index inputs = first.size();
    for (Index k = 0; k < inputs; ++k) {
      sum.row(k).head(inputs) += weight * (of.first_twice * first[k] + of.both * second[k]) * first +
                                 weight * (of.both * first[k] + of.second_twice * second[k]) * second;
    }
    sum.diagonal().array() += weight * of.mean;
    if (sum.rows() == inputs) return;
    const Vector with_bias = weight * moment(of, inputs);
    sum.col(inputs).head(inputs) += with_bias;
    sum.row(inputs).head(inputs) += with_bias;
  }

  /// Adds E[F x x·v].
  void add_second_moment_times(double weight, const Derivatives& of, VectorView v,
                               Eigen::Ref<Vector> sum) const {
    const Index inputs = first.size();
    const double a = first.dot(v.head(inputs)), b = second.dot(v.head(inputs)),
                 bias = v.size() > inputs ? v[inputs] : 0;
    // These are the derivatives of F x·v, but for the term that comes from x·v itself.
    add_moment(
        weight,
        {of.first * a + of.second * b + of.mean * bias, of.first_twice * a + of.both * b + of.first * bias,
         of.both * a + of.second_twice * b + of.second * bias},
        sum);
    sum.head(inputs) += weight * of.mean * v.head(inputs);
  }

  VectorView first, second;  ///< Their directions.
  double first_length, second_length;
  PairMeans means;
};

}  // namespace rhoflow
