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
// a homogeneous polynomial in e. By Stein's identity, E[v σ′ x] = E[v σ″] Θ + E[σ′ ∇v].
namespace rhoflow {

/// The series of σ and σ′ for each row of `inner`.
class NeuronSeries {
 public:
  NeuronSeries(const Integrand& integrand, MatrixView inner, bool has_bias, Index terms, double precision);

  Index count() const { return lengths_.size(); }
  Index terms() const { return expansions_.value.terms.rows() - 1; }
  /// Entry n is the largest share of any neuron's σ or σ′ that its first n terms leave.
  Vector tails() const;

  /// Sources with these weights, and a row for each. Each comes once for each of `rings`, with the last
  /// component of its direction times that node.
  struct Sources {
    Matrix units, values, slopes;
  };
  Sources as_sources(const Vector& weights, const NormalRule& rings, Index terms) const;
  static Sources as_sources(const GaussianRidges& teacher, Index terms);

  /// E[v σ′(x·Θ) x] and then E[v σ(x·Θ)], as a row for each neuron, where v is the sum of the sources.
  Matrix pulls(const Sources& sources) const;
  /// The same where v is a formula of the inputs in these columns.
  Matrix pulls(const FormulaTarget::Series& formula, const std::vector<Index>& columns) const;

 private:
  Matrix assemble(const Matrix& moments, const Matrix& along_gradient) const;

  bool has_bias_;
  double precision_;
  Matrix units_;  ///< A column for each neuron, padded for vector code.
  Vector lengths_;
  Averager::Expansions expansions_;  ///< With one term more, and padded as the units are.
};

}  // namespace rhoflow
