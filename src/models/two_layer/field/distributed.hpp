#pragma once

#include "models/two_layer/field/homogeneous_field.hpp"
#include "rhoflow/field.hpp"

namespace rhoflow {

/// The population's field on particles that are spread over ranks. It is linear in f, so each rank's
/// particles are passed round a ring, and every other rank adds their force on its own, without the
/// teacher's.
class DistributedField : public HomogeneousField {
 public:
  /// `local` is the problem's field on one rank.
  DistributedField(const Problem& problem, std::unique_ptr<Field> local);

  double gradients(ParticleView particles, MatrixSpan out) override;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override;
  Matrix interaction(const Matrix& a, const Matrix& b) override { return local_->interaction(a, b); }

 private:
  std::unique_ptr<Field> local_, teacherless_;
  double loss_of_nothing_;
};

}  // namespace rhoflow
