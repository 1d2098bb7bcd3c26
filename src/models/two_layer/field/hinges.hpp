#pragma once

#include <optional>
#include <vector>

#include "activation/gaussian/neuron.hpp"
#include "activation/gaussian/rule.hpp"
#include "rhoflow/particles.hpp"

// A piecewise linear σ makes each neuron a sum of ReLU neurons with biases. On the Gaussian population two of
// those interact through one bivariate normal probability, however closely they are aligned.
namespace rhoflow {

/// weight · ReLU(sign · z − knot)
struct Hinge {
  double weight, sign, knot;
};
using Hinges = std::vector<Hinge>;

/// σ as a sum of hinges, if it is one.
std::optional<Hinges> hinges_of(const Integrand& integrand);

class HingePulls {
 public:
  /// For neurons of this σ, on x = (z, 1) if `has_bias`, and otherwise on x = z. `precision` is relative to
  /// the sizes of two neurons.
  HingePulls(Hinges own, bool has_bias, double precision);

  /// E[v σ′(x·Θ) x] and then E[v σ(x·Θ)], as a row for each of `probes`. v is the network of `sources`, whose
  /// activation is `theirs`. Each comes once for each of `rings`, with the last component of its direction
  /// times that node.
  Matrix operator()(MatrixView probes, ParticleView sources, const Hinges& theirs,
                    const NormalRule& rings = {Eigen::ArrayXd::Ones(1), Eigen::ArrayXd::Ones(1)}) const;

 private:
  Hinges own_;
  bool has_bias_;
  Eigen::ArrayXd squares_, weights_;  ///< Of the rule for Owen's T.
};

}  // namespace rhoflow
