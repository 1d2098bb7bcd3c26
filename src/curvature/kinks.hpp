#pragma once

#include <string>
#include <vector>

#include "curvature/hessian_operator.hpp"
#include "rhoflow/data.hpp"

// J has no Hessian on a kink of σ, nor at a neuron whose weights are 0. The operator describes one smooth
// piece of J, and this looks at the pieces beside it. Lengths are in the operator's variables.
namespace rhoflow {

/// A verdict does not tell apart weights that differ by this share of their natural size.
inline constexpr double weight_resolution = 1e-4;

/// The length of a change of the weights that moves f by about its own size.
double natural_length(const Scales& scales);

/// That resolution as a length, for a neuron that is this share of its network.
double resolved_length(const Scales& scales, double share);

/// Whether a neuron of a homogeneous σ is at 0, or at rest is bound for 0. It has this length, and shrinks at
/// this relative rate.
bool is_vanishing(const Scales& scales, double share, double length, double shrinking);

/// A hidden neuron, whose height on row i changes by `gain` times x_i · the change of its incoming weights.
struct Neuron {
  const Matrix& inputs;
  Vector heights;
  double gain = 1;
  double share = 1;                       ///< Of its network, such as 1/width.
  std::vector<Index> incoming, outgoing;  ///< The places of its trained weights in a vector.
  Vector outgoing_weights;
  /// The rows on whose kinks it lies, with J rising at first order on both sides. Empty for none.
  std::vector<bool> is_held{};
};

/// Evaluates J across each kink that is at a point of rest, or too near it to tell apart.
class KinkSurvey {
 public:
  /// `to_come` is Newton's step to the stationary point. The operator must outlive the survey.
  KinkSurvey(HessianOperator& hessian, const Scales& scales, Vector to_come);

  /// `knots` are the heights at which σ has its kinks.
  void add(const Neuron& neuron, const std::vector<double>& knots);
  /// Tries one direction of the weights at `places`, which are at a point where all their kinks meet.
  void add_direction(const std::vector<Index>& places, const Vector& direction, double share);
  /// Records why the kinks cannot be judged.
  void give_up(std::string reason);

  /// Whether J is, or will come, so near 0 that no kink can lower it.
  bool is_at_floor() const;
  /// This unit eigenvector or its opposite, if J falls along that as its negative eigenvalue says; or
  /// nothing.
  Vector confirmed_way_down(const Vector& vector, double eigenvalue) const;

  /// A unit vector along which J falls at first order; empty if none was found.
  const Vector& way_down() const { return way_down_; }
  /// Why neither a minimum nor flatness can be claimed, or "".
  const std::string& doubt() const { return doubt_; }
  /// Whether J rises too little beyond some kink, so that a minimum need not be strict.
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
