#pragma once

#include <functional>
#include <string>

#include "rhoflow/arrays.hpp"
#include "rhoflow/own.hpp"

// The interfaces for a model or a loss of your own. docs/guides/own-model.md has an example.
//
// A model goes in `Config::own.model`. Its functions get blocks of particles and of inputs, with a row for
// each, and fill outputs that are zero at the call. They may be called from several threads at once. An
// exception from one, or a value that is not finite, stops the run as `failed`, and its frames are kept.

namespace rhoflow {

/// What a Neuron and a MeanField share. A particle w is `size()` numbers, and each of m has the mass μ = 1/m.
class OwnModel {
 public:
  virtual ~OwnModel() = default;

  /// What its files call it. They recognise it by its values, and not by this.
  virtual std::string name() const = 0;
  virtual Index size() const = 0;
  /// As a StartingLaw.
  virtual Matrix start(const Matrix& uniforms) const = 0;

  /// The most pairs, of a particle with an input or with another particle, that one call is given.
  virtual Index most_pairs() const;
  /// Whether each call uses all the cores itself, so that the blocks of one velocity should come in turn.
  virtual bool has_threads() const { return false; }
};

/// f(x) = Σ μ φ(w, x), and dw/dt = E[r ∇φ(w, x)] − κw, with the residual r = −∂ℓ/∂f. If the data has several
/// targets, φ has an output for each, and a vector over the inputs holds the outputs of each in turn.
class Neuron : public OwnModel {
 public:
  /// The residuals of some rows, from f on them.
  using Residuals = std::function<Vector(const Vector& function)>;

  /// function_i = Σ_j mass_j φ(w_j, x_i)
  virtual void outputs(MatrixView particles, VectorView mass, MatrixView inputs,
                       VectorSpan function) const = 0;
  /// gradient_j = Σ_i weights_i ∇φ(w_j, x_i)
  virtual void gradients(MatrixView particles, MatrixView inputs, VectorView weights,
                         MatrixSpan gradient) const = 0;

  // These two follow from those. Override them only for speed.

  /// outputs() for all the particles, and then gradients() with `residuals(function)` as the weights.
  virtual void backpropagate(MatrixView particles, VectorView mass, MatrixView inputs,
                             const Residuals& residuals, VectorSpan function, MatrixSpan gradient) const;
  /// Row i is the gradient of φ(w_j, x_i)·seed for each particle in turn. `seed` has a number for each
  /// output.
  virtual void jacobian(MatrixView particles, MatrixView inputs, VectorView seed, MatrixSpan rows) const;
};

/// Φ(w) = V(w) + Σ μ′ U(w, w′), and dw/dt = ∇Φ(w) − κw. If U is symmetric, that is the gradient flow of
/// J = −Σ μ V − ½ Σ Σ μ μ′ U + (κ/2) Σ μ |w|². The signs are Dou and Liang's: particles climb V and U.
class MeanField : public OwnModel {
 public:
  /// V and ∇V at each row of `at`.
  virtual void potential(MatrixView at, VectorSpan value, MatrixSpan gradient) const = 0;
  /// Σ_k mass_k U(at_j, from_k), and its gradient in at_j.
  virtual void interaction(MatrixView at, MatrixView from, VectorView mass, VectorSpan value,
                           MatrixSpan gradient) const = 0;
  /// Whether the sum in Φ has the term w′ = w. It must not if U is singular there.
  virtual bool has_self_interaction() const { return true; }

  /// interaction() of some particles with each other, without the terms j = k. Override it only for speed.
  virtual void interaction_with_others(MatrixView at, VectorView mass, VectorSpan value,
                                       MatrixSpan gradient) const;
};

/// The loss ℓ of one row, as a function of r = y − f, or for two classes of the margin y f.
class OwnLoss {
 public:
  virtual ~OwnLoss() = default;

  virtual std::string name() const = 0;
  virtual bool is_of_margin() const { return false; }
  /// ℓ at each of these values of r or of the margin. It needs no derivative.
  virtual Vector values(const Vector& arguments) const = 0;
};

/// Tabulates a loss, and returns the value of `flow.loss` that stands for it. A run stores the table, so
/// nothing needs the loss again. Throws InputError unless it is finite and continuous from −8 to 8.
std::string loss_key(const OwnLoss& loss);

}  // namespace rhoflow
