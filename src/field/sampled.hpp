#pragma once

#include "field/row_panels.hpp"
#include "rhoflow/field.hpp"

namespace rhoflow {

/// Expectations as means over the rows of a sample, which must outlive the field. O(nmd) time.
class SampledField : public Field {
 public:
  explicit SampledField(const Sample& sample) : sample_(sample) {}

  double gradients(ParticleView particles, MatrixSpan out) override;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override;
  Matrix interaction(const Matrix& a, const Matrix& b) override;

 private:
  const Sample& sample_;
  RowPanel panel_;
};

}  // namespace rhoflow
