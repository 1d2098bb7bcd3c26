#include "models/two_layer/field/sampled.hpp"

#include "loss/loss.hpp"
#include "models/two_layer/field/smooth.hpp"
#include "support/dense.hpp"

namespace rhoflow {

double SampledField::gradients(ParticleView particles, MatrixSpan out) {
  return panels_.correlate(
      particles, sample_.inputs, {out.data(), out.size()}, [&](Index first, const Vector& function) {
        return misfit_of(loss_, sample_.targets.segment(first, function.size()), function);
      });
}

Matrix SampledField::potential_gradient(ParticleView particles, const Matrix& directions) {
  const Vector residual =
      misfit_of(loss_, sample_.targets, panels_.function(particles, sample_.inputs)).residual;
  Particles probes(directions.rows(), directions.cols());
  probes.inner() = directions;
  Matrix gradient(directions.rows(), directions.cols());
  panels_.correlate(
      probes, sample_.inputs, {gradient.data(), gradient.size()},
      [&](Index first, const Vector& function) { return Misfit{residual.segment(first, function.size())}; });
  return gradient;
}

Matrix SampledField::interaction(const Matrix& a, const Matrix& b) {
  Matrix sum = Matrix::Zero(a.rows(), b.rows());
  for_each_panel(sample_.inputs, [&](Index, MatrixView rows) {
    dense::add_column_products(dense::row_products(rows, a).cwiseMax(0),
                               dense::row_products(rows, b).cwiseMax(0), sum);
  });
  return -sum / sample_.size();
}

Vector SampledField::target_potential(const Matrix& directions) {
  return SampledField(sample_).Field::target_potential(directions);
}

std::unique_ptr<Field> make_sampled_field(const Sample& sample, const Flow& flow, Precision precision) {
  if (flow.activation.is_relu()) return std::make_unique<SampledField>(sample, flow.loss, precision);
  return std::make_unique<SmoothField>(sample, flow, precision);
}

}  // namespace rhoflow
