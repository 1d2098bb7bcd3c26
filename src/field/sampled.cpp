#include "field/sampled.hpp"

#include "support/dense.hpp"

namespace rhoflow {

double SampledField::gradients(ParticleView particles, MatrixSpan out) {
  const auto size = static_cast<double>(sample_.size());
  double squares = 0;
  for_each_panel(sample_.inputs, [&](Index first, MatrixView rows) {
    Vector residual = panel_.outputs(particles, rows);
    residual = sample_.targets.segment(first, rows.rows()) - residual;
    squares += residual.squaredNorm();
    residual /= size;
    panel_.sum_gated_rows(particles, rows, residual, first > 0, out);
  });
  return squares / (2 * size);
}

Matrix SampledField::potential_gradient(ParticleView particles, const Matrix& directions) {
  const Vector weights = (sample_.targets - network(particles, sample_.inputs)) / sample_.size();
  Particles probes(directions.rows(), directions.cols());
  probes.inner() = directions;
  Matrix gradient(directions.rows(), directions.cols());
  for_each_panel(sample_.inputs, [&](Index first, MatrixView rows) {
    panel_.outputs(probes, rows);
    panel_.sum_gated_rows(probes, rows, weights.segment(first, rows.rows()), first > 0,
                          {gradient.data(), gradient.rows(), gradient.cols()});
  });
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

}  // namespace rhoflow
