#pragma once

#include "activation/gaussian/averager.hpp"
#include "data/formula_target.hpp"
#include "models/two_layer/field/gaussian.hpp"

// Gaussian expectations from Hermite series, for many neurons at once. With σ(x·Θ) = Σ a_n h_n(x·e), for the
// direction e of Θ and the orthonormal Hermite polynomials h_n, any function v has
//
//     E[v σ(x·Θ)] = Σ a_n M_n,    where M_n = E[v h_n(x·e)].
//
// For another neuron M_n is its own coefficient times (e·e′)ⁿ, which is Mehler's formula. For a formula it is
// a homogeneous polynomial in e. By Stein's identity, E[v σ′ x] = E[v σ″] Θ + E[σ′ ∇v]. By the same identity
// √n a_n = |Θ| a′_(n−1), so a_0 and the series a′_n of σ′ are all that is computed.
namespace rhoflow {

/// The series of each row of `inner`. Terms that add less than `precision` to a pair are left out.
class NeuronSeries {
 public:
  NeuronSeries(const Integrand& integrand, MatrixView inner, bool has_bias, Index terms, double precision);

  Index count() const { return lengths_.size(); }
  /// Entry n bounds the share of any neuron's σ′ that its first n terms leave, for n up to `terms`.
  const Vector& tails() const { return tails_; }

  /// Neurons with weights w.
  struct Sources {
    Matrix units;   ///< A row for each.
    Matrix slopes;  ///< w |Θ| a′_n, with a row for each n and a column for each source.
    double mean;    ///< Σ w a_0
    Vector tails;
  };
  /// Each comes once for each of `rings`, with the last component of its direction times that node.
  Sources as_sources(const Vector& weights, const NormalRule& rings, Index terms) const;
  static Sources as_sources(const GaussianRidges& teacher, Index terms);

  /// E[v σ′(x·Θ) x] and then E[v σ(x·Θ)], as a row for each neuron, where v is the sum of the sources.
  Matrix pulls(const Sources& sources, Index terms) const;
  /// The same where v is a formula of the inputs in these columns.
  Matrix pulls(const FormulaSeries& formula, const std::vector<Index>& columns) const;
  /// E[v σ(x·Θ)], with a row for each of the sources alone and a column for each neuron, but without the term
  /// n = 0, which is the product of the means.
  Matrix covariances(const Sources& sources) const;
  Vector means() const { return means_.head(count()); }

 private:
  /// Row k of `moments` is M_n for n = `orders[k]`.
  Matrix assemble(const std::vector<Index>& orders, const Matrix& moments,
                  const Matrix& along_gradient) const;

  bool has_bias_;
  double precision_;
  Matrix units_;  ///< A column for each neuron, padded for vector code.
  Vector lengths_, tails_;
  Vector means_;   ///< a_0, padded as the units are.
  Matrix slopes_;  ///< Row n is a′_n, padded likewise. It has two terms more, for σ″.
};

}  // namespace rhoflow
