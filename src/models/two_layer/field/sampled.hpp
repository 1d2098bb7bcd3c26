#pragma once

#include "models/two_layer/field/homogeneous_field.hpp"
#include "panels/row_panels.hpp"
#include "rhoflow/field.hpp"

namespace rhoflow {

/// Expectations as means over the rows of a sample, which must outlive the field. O(nmd) time.
class SampledField : public HomogeneousField {
 public:
  explicit SampledField(const Sample& sample, Loss loss = {}, Precision precision = Precision::full)
      : sample_(sample), loss_(loss), panels_(RowPanel(true, precision)) {}

  double gradients(ParticleView particles, MatrixSpan out) override;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override;
  Matrix interaction(const Matrix& a, const Matrix& b) override;
  Vector target_potential(const Matrix& directions) override;

 private:
  const Sample& sample_;
  Loss loss_;
  Panels<RowPanel> panels_;
};

/// The field of a flow on a sample, which must outlive it, and whose rows may change between calls.
std::unique_ptr<Field> make_sampled_field(const Sample& sample, const Flow& flow,
                                          Precision precision = Precision::full);

}  // namespace rhoflow
