#pragma once

#include "rhoflow/field.hpp"

namespace rhoflow {

/// A field whose σ is homogeneous of degree 1. So is Φ then, which by Euler's theorem is Θ·∇Φ.
class HomogeneousField : public Field {
 public:
  Vector potential(ParticleView particles, const Matrix& directions) final {
    return potential_gradient(particles, directions).cwiseProduct(directions).rowwise().sum();
  }
};

}  // namespace rhoflow
