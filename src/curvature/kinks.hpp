#pragma once

#include <string>
#include <vector>

#include "curvature/hessian_operator.hpp"
#include "rhoflow/data.hpp"

// J has no Hessian on a kink of σ, nor at a neuron whose weights are 0. A HessianOperator describes one
// smooth piece of J, and this tests the neighbouring pieces. Lengths are in the operator's variables.
namespace rhoflow {

/// The verdict treats weights as equal if they differ by less than this fraction of natural_length(). A finer
/// resolution needs a run that has come nearer to rest.
inline constexpr double weight_resolution = 1e-4;

/// The length of a change of the weights that moves f by about its own size.
double natural_length(const Scales& scales);

/// That resolution as a length, for a neuron that has this fraction of its network's mass.
double resolved_length(const Scales& scales, double share);

/// Whether a neuron of a homogeneous σ, in a network at rest, is at 0 or converging to 0. It has this length,
/// and shrinks at this relative rate.
bool is_vanishing(const Scales& scales, double share, double length, double shrinking);

/// A hidden neuron. A change δw of its incoming weights changes its pre-activation on row i, `heights[i]`, by
/// gain · x_i·δw.
struct HiddenNeuron {
  const Matrix& inputs;
  Vector heights;
  double gain = 1;
  double share = 1;                       ///< Its fraction of the network's mass, such as 1/width.
  std::vector<Index> incoming, outgoing;  ///< The places of its trained weights in a vector.
  Vector outgoing_weights;
  /// The rows on whose kinks it lies, with J rising at first order on both sides. Empty for none.
  std::vector<bool> is_held{};
};

/// Evaluates J across each kink on which a stationary point lies, or that is too near it to tell.
class KinkSurvey {
 public:
  /// `to_come` is the Newton step to the stationary point. The operator must outlive this.
  KinkSurvey(HessianOperator& hessian, const Scales& scales, Vector to_come);

  /// `knots` are the heights at which σ has its kinks.
  void add(const HiddenNeuron& neuron, const std::vector<double>& knots);
  /// Tries one direction of the weights at `places`, which are 0, where all their kinks meet.
  void add_direction(const std::vector<Index>& places, const Vector& direction, double share);
  /// Records why the kinks cannot be judged.
  void give_up(std::string reason);

  /// Whether J at the stationary point is so near its lower bound of 0 that no kink can lower it.
  bool is_at_floor() const;
  /// This unit eigenvector or its opposite, if J really falls along it as its negative eigenvalue predicts;
  /// otherwise empty.
  Vector confirmed_way_down(const Vector& vector, double eigenvalue) const;

  /// A unit vector along which J falls at first order; empty if none was found.
  const Vector& way_down() const { return way_down_; }
  /// Why neither a minimum nor flatness can be claimed, or "".
  const std::string& doubt() const { return doubt_; }
  /// Whether J rises less beyond some kink than the Hessian predicts, so that a minimum need not be strict.
  bool is_softer() const { return is_softer_; }

 private:
  /// The kinks that a direction crosses.
  struct Crossing {
    double nearest = 0, furthest = 0;  ///< How far along it they lie.
    bool is_reached = true;            ///< Whether the stationary point is on one of them.
  };
  void try_step(const std::vector<Index>& places, const Vector& direction, const Crossing& crossing,
                double resolved);

  HessianOperator& hessian_;
  Scales scales_;
  Vector to_come_, gradient_;
  double objective_, rounding_, fall_to_come_;
  double edges_ = 0;
  Vector way_down_;
  std::string doubt_;
  bool is_softer_ = false;
};

}  // namespace rhoflow
