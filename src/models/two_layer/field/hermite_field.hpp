#pragma once

#include <algorithm>

#include "models/two_layer/field/homogeneous_field.hpp"
#include "models/two_layer/field/population.hpp"
#include "models/two_layer/measure/hermite.hpp"

namespace rhoflow {

/// The Gaussian population with a Hermite target: the particles' pull on each other, plus ∇V.
class HermiteField : public HomogeneousField {
 public:
  explicit HermiteField(const Problem& problem)
      : target_(problem),
        target_mean_square_(target_.mean_square()),
        mutual_(make_population_field(Particles(0, problem.dim()), problem.noise)) {}

  double gradients(ParticleView particles, MatrixSpan out) override {
    const double loss_without_target = mutual_->gradients(particles, out);
    // Near a perfect fit the terms cancel to rounding, of either sign.
    return std::max(loss_without_target - target_.add_gradients(particles, out) + target_mean_square_ / 2,
                    0.0);
  }

  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override {
    Matrix gradient = mutual_->potential_gradient(particles, directions);
    Particles probes(directions.rows(), directions.cols());
    probes.inner() = directions;
    target_.add_gradients(probes, {gradient.data(), gradient.rows(), gradient.cols()});
    return gradient;
  }

  Matrix interaction(const Matrix& a, const Matrix& b) override { return mutual_->interaction(a, b); }

 private:
  HermiteTarget target_;
  double target_mean_square_;
  std::unique_ptr<Field> mutual_;
};

}  // namespace rhoflow
