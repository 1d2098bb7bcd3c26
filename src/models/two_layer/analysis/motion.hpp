#pragma once

#include <memory>
#include <vector>

#include "models/two_layer/kinks/walker_pool.hpp"
#include "rhoflow/field.hpp"

namespace rhoflow {

/// A plane that a particle lies on, and the gate σ′ of the rows that share it.
struct Kink {
  Index plane;
  double gate;
  double opposite_gate;  ///< For rows that point against the plane's normal.
};

/// On a plane that holds the particle, with a gate that is this open, from 0 to 1.
Kink sliding_kink(Index plane, double open, const Planes& planes);

/// How the particles move at one instant, from their positions alone, with sliding gates.
struct Motion {
  double loss = 0;
  Vector function;                       ///< f on the training rows; empty for the population.
  Vector residual;                       ///< r on them.
  Matrix gradients;                      ///< g_j = ∇Φ(Θ_j)
  Vector potentials;                     ///< Φ(Θ_j)
  Vector radial, tangent;                ///< g_j along Θ_j, and the length of the rest.
  std::vector<std::vector<Kink>> kinks;  ///< Of each particle; empty without planes.
};

class MotionMeter {
 public:
  /// The problem must outlive the meter.
  explicit MotionMeter(const Problem& problem);

  Motion measure(const Particles& particles);

  Field& field() { return *field_; }
  /// Null for the population, and for an activation that is not homogeneous.
  const Planes* planes() const { return planes_.get(); }

 private:
  std::vector<Index> measure_off_planes(const Particles& particles, Motion& motion);
  void measure_on_sample(const Particles& particles, Motion& motion);
  void measure_smooth(const Particles& particles, Motion& motion);

  const Problem& problem_;
  std::unique_ptr<Field> field_;
  std::unique_ptr<Planes> planes_;
  std::unique_ptr<WalkerPool> walker_pool_;
};

}  // namespace rhoflow
